// Package duck moves Arrow batches into and out of an in-memory DuckDB.
// It works on whole vectors through the C API: database/sql boxes every value,
// which would take longer than the queries, and the driver's own Arrow support
// needs a build tag.
package duck

import (
	"errors"
	"fmt"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// DB is an in-memory database with one connection.
type DB struct {
	database   mapping.Database
	connection mapping.Connection
}

// Version returns the version of the linked DuckDB.
func Version() string { return mapping.LibraryVersion() }

// Open starts an empty database with default settings.
func Open() (*DB, error) {
	var database mapping.Database
	if mapping.Open(":memory:", &database) == mapping.StateError {
		return nil, errors.New("cannot open DuckDB")
	}
	var connection mapping.Connection
	if mapping.Connect(database, &connection) == mapping.StateError {
		mapping.Close(&database)
		return nil, errors.New("cannot connect to DuckDB")
	}
	return &DB{database, connection}, nil
}

// Close frees the database.
func (db *DB) Close() {
	mapping.Disconnect(&db.connection)
	mapping.Close(&db.database)
}

// Exec runs a statement to its end.
func (db *DB) Exec(sql string) error {
	return db.withResult(sql, func(*mapping.Result) error { return nil })
}

func (db *DB) withResult(sql string, use func(*mapping.Result) error) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if mapping.Query(db.connection, sql, &result) == mapping.StateError {
		return fmt.Errorf("%.200s: %s", sql, mapping.ResultError(&result))
	}
	return use(&result)
}
