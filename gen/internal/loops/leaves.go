package loops

import (
	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// Leaves writes the table of routines and its portable instance:
//
//	type leaves struct { gather32 func(dst, src, indices []uint32) (union uint32) ... }
//	var portable = leaves{gather32: gatherGo[uint32] ...}
func Leaves() *jen.File {
	f := newFile("asm")
	f.Comment("leaves holds one tier's routines.")
	f.Type().Id("leaves").StructFunc(func(g *jen.Group) {
		for _, r := range spec.Routines() {
			g.Id(r.Name()).Func().Add(signature(r))
		}
	})
	references := jen.Dict{}
	for _, r := range spec.Routines() {
		references[id(r.Name())] = reference(r)
	}
	f.Var().Id("portable").Op("=").Id("leaves").Values(references)
	return f
}

// Stubs declares a tier's assembly and registers it:
//
//	//go:noescape
//	func gather32AVX2(dst, src, indices []uint32) (union uint32)
//
//	func init() { l := portable; l.gather32 = gather32AVX2; register(simd.AVX2, &l, "AVX", "AVX2") }
func Stubs(tier spec.Tier, assembly spec.Assembly) *jen.File {
	f := newFile("asm")
	f.HeaderComment("//go:build " + tier.Constraint())
	for _, r := range assembly.Routines {
		f.Commentf("%s%s does what %sGo does, given that", r.Name(), tier.Name, r.Family)
		f.Commentf("%s.", r.Needs)
		f.Comment("//")
		f.Comment("//go:noescape")
		f.Func().Id(r.Name() + tier.Name).Add(signature(r))
		f.Line()
	}
	f.Func().Id("init").Params().BlockFunc(func(g *jen.Group) {
		g.Id("l").Op(":=").Id("portable")
		for _, r := range assembly.Routines {
			g.Id("l").Dot(r.Name()).Op("=").Id(r.Name() + tier.Name)
		}
		g.Id("register").CallFunc(func(args *jen.Group) {
			args.Qual(simdPkg, tier.Name)
			args.Op("&").Id("l")
			for _, feature := range assembly.Features {
				args.Lit(feature)
			}
		})
	})
	return f
}

func reference(r spec.Routine) *jen.Statement {
	if r.Bits == 0 {
		return id(r.Family + "Go")
	}
	return id(r.Family + "Go").Types(id(r.Elem()))
}

func signature(r spec.Routine) *jen.Statement {
	list := func(params []spec.Param) *jen.Statement {
		return jen.ParamsFunc(func(g *jen.Group) {
			for _, p := range params {
				g.Id(p.Name).Add(typeExpr(r.TypeOf(p)))
			}
		})
	}
	if len(r.Results) == 0 {
		return list(r.Params)
	}
	return list(r.Params).Add(list(r.Results))
}
