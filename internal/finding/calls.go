package finding

import (
	"fmt"
	"strconv"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// callName names a call or a load within its block: by its result or, without one, by its place among the calls there.
func callName(in *ir.Instr) string {
	if in.Typ.Kind != ir.VoidKind {
		return in.Name
	}
	place := 0
	for _, earlier := range in.Block.Instrs[:in.Position()+1] {
		if earlier.Call != nil && (!earlier.CallsIntrinsic() || profile.Length(earlier) != nil) {
			place++
		}
	}
	return "#" + strconv.Itoa(place)
}

func (f *Finding) locateCall(fn *ir.Function) (profile.Site, bool) {
	for in := range fn.Instrs() {
		if in.Block.Name != f.Block || in.Call == nil && in.Op != ir.OpLoad {
			continue
		}
		site := profile.Site{Kind: f.Site, Func: fn, Instr: in}
		if callName(in) == f.Instruction && profile.CanHave(in, profile.ValuesAt(site)) {
			return site, true
		}
	}
	return profile.Site{}, false
}

// CallArms names the arms that profile.CallClaim.Arms gives a site for some values.
func CallArms(site profile.Site, values []uint64, symbols *profile.Symbols) (names []string) {
	kind := profile.ValuesAt(site)
	for _, value := range values {
		switch {
		case kind == profile.EdgeValues:
			names = append(names, site.Instr.Blocks[value].Ref())
		case kind == profile.SizeValues:
			names = append(names, sizeName(value))
		case value == profile.Outside:
			names = append(names, "outside the module")
		case symbols.Name(value) != "":
			names = append(names, "@"+ir.Quote(symbols.Name(value)))
		default:
			names = append(names, "GUID "+strconv.FormatInt(int64(value), 10))
		}
	}
	switch kind {
	case profile.EdgeValues:
		return names
	case profile.NoValues:
		return []string{"calls"}
	}
	return append(names, "others")
}

func sizeName(least uint64) string {
	switch {
	case profile.IsExactSize(least):
		return fmt.Sprintf("size %d", least)
	case least == profile.LastSizeRange:
		return fmt.Sprintf("size %d or more", least)
	}
	return fmt.Sprintf("size %d to %d", least, 2*least-3)
}
