package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/kernels"
)

func structOfTypes(types ...arrow.DataType) arrow.DataType {
	fields := make([]arrow.Field, len(types))
	for i, typ := range types {
		fields[i] = arrow.Field{Name: fmt.Sprint("f", i), Type: typ, Nullable: true}
	}
	return arrow.StructOf(fields...)
}

func runsOfType(values arrow.DataType) arrow.DataType { return arrow.RunEndEncodedOf(int32s, values) }

func extensionOver(storage arrow.DataType) arrow.DataType {
	return extensions.NewOpaqueType(storage, "wrapped", "test")
}

func TestEveryTypeGroupsInsideEveryOther(t *testing.T) {
	inner := []arrow.DataType{
		arrow.Null, arrow.FixedWidthTypes.Boolean, uint8s, int32s, float64s, arrow.FixedWidthTypes.Float16, arrowgen.Decimals[3],
		arrow.FixedWidthTypes.MonthDayNanoInterval, texts, arrow.BinaryTypes.StringView, labels, runsOfType(texts), runsOfType(labels),
		&arrow.FixedSizeBinaryType{ByteWidth: 20}, &arrow.FixedSizeBinaryType{ByteWidth: 41}, extensions.NewUUIDType(),
		arrow.ListOf(texts), arrow.FixedSizeListOf(2, int64s), structOfTypes(labels, float64s), structOfTypes(),
	}
	wrappers := []func(arrow.DataType) arrow.DataType{
		func(typ arrow.DataType) arrow.DataType { return arrow.ListOf(typ) },
		func(typ arrow.DataType) arrow.DataType { return arrow.LargeListViewOf(typ) },
		func(typ arrow.DataType) arrow.DataType { return arrow.FixedSizeListOf(2, typ) },
		func(typ arrow.DataType) arrow.DataType { return structOfTypes(typ, int32s) },
		func(typ arrow.DataType) arrow.DataType { return arrowgen.Dictionary(arrow.PrimitiveTypes.Int16, typ) },
		runsOfType, extensionOver,
	}
	for _, typ := range inner {
		for _, wrap := range wrappers {
			t.Run(wrap(typ).String(), func(t *testing.T) {
				if arrow.TypeEqual(wrap(typ), extensionOver(arrow.Null)) {
					t.Skip("arrow-go's IsNull, by which the oracle checks null counts, is false for this type")
				}
				key := arrowgen.Key("k", wrap(typ))
				key.Nulls, key.Layout = arrowgen.SomeNulls, arrowgen.Layout{Offset: 3, Surplus: 2, Garbage: true}
				in := generate(arrowgen.Table{BatchRows: []int{1100, 0, 70}, Groups: 60, Columns: []arrowgen.Column{key}})
				routes := everyRoute()
				verify(t, in, groupBy("k", countAll, call("count", "k")), routes[len(routes)-5:]...)
			})
		}
	}
}

func TestNestedKeysDifferByShapeAndNotByFloatBits(t *testing.T) {
	lists := parse(t, arrow.ListOf(arrow.ListOf(texts)), `[null, [], [null], [[]], [[null]], [[""]], [["a", "b"]], [["a"], ["b"]], [["ab"]]]`)
	expectGroups(t, inputOf(batchOf("k", lists)), countByKey, lists.Len())

	floats := columnOf[uint64](float64s, 1<<63, 0, 0x7ff8_0000_0000_0000, 0xfff0_0000_0000_0001)
	singles := array.NewData(arrow.FixedSizeListOf(1, float64s), 4, []*memory.Buffer{nil}, []arrow.ArrayData{floats.Data()}, 0, 0)
	expect(t, inputOf(batchOf("k", array.MakeFromData(singles))), countByKey, "[[0] 2] [[NaN] 2]")

	for _, k := range []arrow.Array{
		parse(t, arrow.ListOf(int64s), `[[1], [2, 3], [1]]`),
		parse(t, structOfTypes(int64s), `[{"f0": 1}, {"f0": 2}, {"f0": 1}]`),
	} {
		expectGroups(t, inputOf(batchOf("k", withNulls(k, 0, 1))), countByKey, 2)
	}
}

func TestEveryFloat16IsAKey(t *testing.T) {
	halves := make([]uint16, 1<<16)
	for i := range halves {
		halves[i] = uint16(i)
	}
	const nans = 2 * 1023
	in := inputOf(batchOf("k", columnOf(arrow.FixedWidthTypes.Float16, halves...)))
	if got, want := rowsIn(verify(t, in, countByKey, everyRoute()[0])[0].batches), len(halves)-(nans-1)-1; got != want {
		t.Errorf("%d groups, want %d", got, want)
	}
}

func TestViewsIgnorePaddingAndWhatLiesBeneathNulls(t *testing.T) {
	k := withNulls(parse(t, arrow.BinaryTypes.StringView, `["a", "a", "b", "123456789", "123456789"]`), 2)
	views := k.Data().Buffers()[1]
	views.Bytes()[5], views.Bytes()[3*16+15] = 'x', 'x'
	setInteger(views, 4, 2*4, math.MaxInt32)
	expect(t, inputOf(batchOf("k", k)), countByKey, `["123456789" 2] ["a" 2] [null 1]`)
}

func TestExtensionOverNarrowDictionaryHoldsManyGroups(t *testing.T) {
	typ := extensionOver(arrowgen.Dictionary(uint8s, texts)).(arrow.ExtensionType)
	var batches []arrow.RecordBatch
	indices := make([]uint8, 200)
	for i := range indices {
		indices[i] = uint8(i)
	}
	for b := range 3 {
		entries := textColumn(len(indices), func(row int) string { return fmt.Sprint(b, "/", row) })
		batches = append(batches, batchOf("k", array.NewExtensionArrayWithStorage(typ, dictionaryOf(columnOf(uint8s, indices...), entries))))
	}
	expectGroups(t, inputOf(batches...), countByKey, 600)
}

func TestOutputOfNestedKeysIsCutByBytes(t *testing.T) {
	const rows = 300
	long := make([]string, rows)
	for row := range long {
		long[row] = fmt.Sprintf("[%q]", paddedNumber(row, 1000))
	}
	wide := &arrow.FixedSizeBinaryType{ByteWidth: 1000}
	for _, k := range []arrow.Array{
		parse(t, arrow.ListOf(texts), "["+strings.Join(long, ",")+"]"),
		array.MakeArrayOfNull(memory.DefaultAllocator, wide, rows),
	} {
		in := inputOf(batchOf("k n", k, intColumn(rows, func(row int) int64 { return int64(row) })))
		for _, batch := range verify(t, in, groupBy("k n"), route{plan: single, knobs: tiny})[0].batches {
			if size := batch.Column(0).Data().SizeInBytes(); size > uint64(tiny.OutputBytes) {
				t.Fatalf("%s: a batch holds %d bytes", k.DataType(), size)
			}
		}
	}
}

func TestUngroupableTypesAreRefusedAtAnyDepth(t *testing.T) {
	deep := int64s
	for range column.MaxDepth {
		deep = arrow.ListOf(deep)
	}
	deepest := parse(t, deep, "["+strings.Repeat("[", column.MaxDepth)+"7"+strings.Repeat("]", column.MaxDepth)+", []]")
	expectGroups(t, inputOf(batchOf("k", deepest)), countByKey, 2)

	pairs := arrow.MapOf(texts, int64s)
	either := arrow.DenseUnionOf([]arrow.Field{{Name: "n", Type: int64s}}, []arrow.UnionTypeCode{0})
	for cause, types := range map[string][]arrow.DataType{
		"maps and unions": {pairs, either, arrow.ListOf(pairs), structOfTypes(int64s, either), runsOfType(pairs), extensionOver(pairs)},
		"64 deep":         {arrow.ListOf(deep)},
	} {
		for _, typ := range types {
			schema := arrow.NewSchema([]arrow.Field{{Name: "payload", Type: typ}}, nil)
			wantRefusal(t, schema, configFor(groupBy("payload")), kernels.ErrUnsupported, "payload", typ.String(), cause)
			_, err := kernels.NewPartitioner(schema, []string{"payload"})
			wantError(t, err, kernels.ErrUnsupported, "payload", typ.String(), cause)
		}
	}
}

func TestMalformedViewsListsRunsAndStructsAreRefused(t *testing.T) {
	type damage = func(*array.Data)
	set := func(buffer, width, index int, value int64) damage {
		return func(data *array.Data) { setInteger(data.Buffers()[buffer], width, index, value) }
	}
	inChild := func(i int, d damage) damage {
		return func(data *array.Data) { d(data.Children()[i].(*array.Data)) }
	}
	shortChild := func(i int) damage {
		return func(data *array.Data) {
			data.Children()[i] = array.NewSliceData(data.Children()[i], 0, int64(data.Children()[i].Len()-1))
		}
	}
	noChild := func(data *array.Data) { data.Children()[0] = (*array.Data)(nil) }
	long := `"` + strings.Repeat("x", 20) + `"`
	for _, c := range []struct {
		typ     arrow.DataType
		json    string
		damages map[string]damage
	}{
		{arrow.BinaryTypes.StringView, `["a", ` + long + `]`, map[string]damage{
			"negative length": set(1, 4, 4, -1), "long length": set(1, 4, 4, math.MaxInt32),
			"negative buffer": set(1, 4, 6, -1), "unknown buffer": set(1, 4, 6, 1),
			"negative offset": set(1, 4, 7, -1), "far offset": set(1, 4, 7, math.MaxInt32),
			"no buffer": func(data *array.Data) { data.Buffers()[2] = nil },
		}},
		{arrow.ListOf(texts), `[["a"], ["b", "c"]]`, map[string]damage{
			"negative": set(1, 4, 0, -1), "backwards": set(1, 4, 1, 4), "past the end": set(1, 4, 2, 4),
			"short child": shortChild(0), "no child": noChild, "bad child": inChild(0, set(1, 4, 3, math.MaxInt32)),
		}},
		{arrow.LargeListOf(int64s), `[[1], [2, 3]]`, map[string]damage{"high bits": set(1, 8, 2, 1<<32+3)}},
		{arrow.LargeListViewOf(int64s), `[[1], [2, 3]]`, map[string]damage{
			"negative offset": set(1, 8, 1, -1), "far offset": set(1, 8, 1, math.MaxInt64),
			"negative size": set(2, 8, 1, -1), "long size": set(2, 8, 1, 3), "wrapping size": set(2, 8, 1, math.MaxInt64),
			"no sizes": func(data *array.Data) { data.Buffers()[2] = nil },
		}},
		{arrow.FixedSizeListOf(2, int64s), `[[1, 2], [3, 4]]`, map[string]damage{"short child": shortChild(0), "no child": noChild}},
		{structOfTypes(int64s, texts), `[{"f0": 1, "f1": "a"}, {"f0": 2, "f1": "b"}]`, map[string]damage{
			"short child": shortChild(1), "no child": noChild, "bad child": inChild(1, set(1, 4, 1, -1)),
		}},
		{runsOfType(texts), `["a", "a", "b", "c", "c"]`, map[string]damage{
			"zero": inChild(0, set(1, 4, 0, 0)), "negative": inChild(0, set(1, 4, 0, -1)),
			"repeated": inChild(0, set(1, 4, 1, 2)), "backwards": inChild(0, set(1, 4, 1, 1)), "too few rows": inChild(0, set(1, 4, 2, 4)),
			"short ends": shortChild(0), "short values": shortChild(1), "no ends": noChild,
		}},
	} {
		for name, damage := range c.damages {
			t.Run(c.typ.String()+"/"+name, func(t *testing.T) {
				good, bad := batchOf("payload", parse(t, c.typ, c.json)), batchOf("payload", parse(t, c.typ, c.json))
				damage(bad.Column(0).Data().(*array.Data))
				for _, q := range []oracle.Query{asKey[0], groupBy("", call("count", "payload"))} {
					wantRefusedWithoutTrace(t, q, good, bad, "payload")
				}
			})
		}
	}
}

// Damage that is not seen shows that the rest of the child was not visited.
func TestSliceChecksOnlyItsOwnElements(t *testing.T) {
	for _, typ := range []arrow.DataType{arrow.ListOf(texts), arrow.ListViewOf(texts), arrow.FixedSizeListOf(1, texts)} {
		whole := batchOf("k", parse(t, typ, `[["a"], ["b"], ["c"], ["d"]]`))
		slice := whole.NewSlice(2, 4)
		want := solve(t, inputOf(slice), countByKey)
		setInteger(whole.Column(0).Data().Children()[0].Buffers()[1], 4, 1, -1)
		verifyAgainst(t, want, inputOf(slice), countByKey, everyRoute()[0])
	}
}

func TestSlicesOfScatteredListViews(t *testing.T) {
	const rows = 1000
	offsets := make([]int32, rows)
	for row := range offsets {
		offsets[row] = int32(row * 377 % (rows - 1))
	}
	elements := textColumn(rows, func(row int) string { return fmt.Sprint(row % 50) })
	buffers := []*memory.Buffer{nil, bufferOf(offsets...), bufferOf(slices.Repeat([]int32{2}, rows)...)}
	whole := batchOf("k", array.MakeFromData(array.NewData(arrow.ListViewOf(texts), rows, buffers, []arrow.ArrayData{elements.Data()}, 0, 0)))
	expectGroups(t, inputOf(slices.Concat(cut(whole, 10), cut(whole, 1)[:3], cut(whole, 20))...), countByKey, 50)
}

func TestKnownKeysOfEveryTypeAllocateNothing(t *testing.T) {
	for _, typ := range keyTypes {
		in := generate(arrowgen.Table{BatchRows: []int{100, 100}, Groups: 9, Columns: []arrowgen.Column{arrowgen.Key("k", typ)}})
		agg, ctx := open(t, in.schema, configFor(countByKey)), t.Context()
		addAll := func() {
			for _, batch := range in.batches {
				if err := agg.Add(ctx, batch); err != nil {
					t.Fatal(err)
				}
			}
		}
		for range 20 { // lists get their aliases only after a thousand rows
			addAll()
		}
		if allocations := testing.AllocsPerRun(20, addAll); allocations > 0 {
			t.Errorf("%s: %v allocations", typ, allocations)
		}
	}
}
