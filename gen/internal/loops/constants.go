package loops

import (
	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// Constants writes the facts that Go code shares with assembly.
func Constants() *jen.File {
	f := newFile("simd")
	f.Comment("Facts that assembly and Go agree on. gen/internal/spec gives the reason for each.")
	f.Const().Defs(
		id("Lanes").Op("=").Lit(spec.Lanes),
		id("BucketBytes").Op("=").Lit(spec.BucketBytes),
		id("BucketSlots").Op("=").Lit(spec.BucketSlots),
		id("MinHash").Op("=").Lit(spec.MinHash),
		id("HashMix").Op("=").Lit(uint32(spec.HashMix)),
		id("HashFold").Op("=").Lit(spec.HashFold),
		id("InlineString").Op("=").Lit(spec.InlineString),
	)
	f.Comment("Stored hashes and encoded filters depend on these, so none may ever change.")
	f.Const().Defs(
		id("StableGamma").Op("=").Lit(spec.StableGamma),
		id("StableShift1").Op("=").Lit(spec.StableShift1),
		id("StableFactor1").Op("=").Lit(spec.StableFactor1),
		id("StableShift2").Op("=").Lit(spec.StableShift2),
		id("StableFactor2").Op("=").Lit(spec.StableFactor2),
		id("StableShift3").Op("=").Lit(spec.StableShift3),
		id("BloomBlockWords").Op("=").Lit(spec.BloomBlockWords),
		id("BloomShift").Op("=").Lit(spec.BloomShift),
	)
	f.Comment("BloomSalts has a multiplier for each word of a block. None may ever change.")
	f.Var().Id("BloomSalts").Op("=").Index(id("BloomBlockWords")).Uint32().ValuesFunc(func(g *jen.Group) {
		for _, salt := range spec.BloomSalts {
			g.Lit(salt)
		}
	})
	return f
}
