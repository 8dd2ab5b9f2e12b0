package edit

import (
	"slices"

	"weighbridge/internal/ir"
)

func (e *Editor) userList(v ir.Value) *[]*ir.Instr {
	switch v := v.(type) {
	case *ir.Instr:
		return &e.instrs[v.Index].users
	case *ir.Param:
		return &e.paramUsers[v.Index]
	}
	return nil
}

func (e *Editor) noteOperands(in *ir.Instr) {
	for _, arg := range in.Args {
		e.noteUse(in, arg)
	}
	for _, record := range in.DebugRecords() {
		e.noteUse(in, record)
	}
}

func (e *Editor) noteUse(user *ir.Instr, v ir.Value) {
	if template, ok := v.(*ir.Template); ok {
		for _, mentioned := range template.Values {
			if ir.IsConst(mentioned) {
				continue
			}
			if e.watchers == nil {
				e.watchers = make(map[ir.Value][]*ir.Instr)
			}
			e.watchers[mentioned] = append(e.watchers[mentioned], user)
		}
	} else if users := e.userList(v); users != nil {
		*users = append(*users, user)
	}
}

func (e *Editor) uses(user *ir.Instr, v ir.Value) bool {
	if user.Block != nil && len(user.Args) > widestScanned {
		return len(e.operandPlaces(user).find(user.Args, v)) > 0
	}
	return user.Block != nil && slices.Contains(user.Args, v)
}

// Users returns the instructions that have v, an instruction or a parameter, as
// an operand, each once. Later edits may add to v's users but leave the result alone.
func (e *Editor) Users(v ir.Value) []*ir.Instr {
	list := e.userList(v)
	if list == nil {
		return nil
	}
	e.visit++
	stale := func(user *ir.Instr) bool {
		state := &e.instrs[user.Index]
		repeated := state.visit == e.visit
		state.visit = e.visit
		return repeated || !e.uses(user, v)
	}
	if slices.ContainsFunc(*list, stale) {
		e.visit++
		*list = slices.DeleteFunc(slices.Clone(*list), stale)
	}
	return slices.Clip(*list)
}

// Used reports whether an instruction's result is an operand of any other.
func (e *Editor) Used(in *ir.Instr) bool {
	users := &e.instrs[in.Index].users
	for n := len(*users); n > 0; n-- {
		if user := (*users)[n-1]; user != in && e.uses(user, in) {
			return true
		} else if user == in && e.uses(in, in) {
			return len(e.Users(in)) > 1
		}
		*users = slices.Clip((*users)[:n-1])
	}
	return false
}

// SetArg sets one operand of an instruction.
func (e *Editor) SetArg(in *ir.Instr, i int, v ir.Value) {
	e.wide.operands[in].set(in.Args, i, v)
	e.noteUse(in, v)
	e.changed = true
}

// AddIncoming extends a phi by one edge.
func (e *Editor) AddIncoming(phi *ir.Instr, v ir.Value, from *ir.Block) {
	phi.Args, phi.Blocks = append(phi.Args, v), append(phi.Blocks, from)
	e.noteUse(phi, v)
	e.changed = true
}

// ReplaceUses makes every use of old, in debug records too, a use of with.
func (e *Editor) ReplaceUses(old, with ir.Value) {
	for _, user := range e.Users(old) {
		for _, i := range e.operandPlaces(user).find(user.Args, old) {
			e.SetArg(user, i, with)
		}
	}
	for _, watcher := range e.watchers[old] {
		e.replaceMentions(watcher, old, with)
	}
	delete(e.watchers, old)
}

// replaceMentions edits an instruction's debug records and metadata operands, but not its operands.
func (e *Editor) replaceMentions(watcher *ir.Instr, old, with ir.Value) {
	replaced := func(template *ir.Template) *ir.Template {
		if !slices.Contains(template.Values, old) {
			return template
		}
		values := slices.Clone(template.Values)
		for i, v := range values {
			if v == old {
				values[i] = with
			}
		}
		template = &ir.Template{Parts: template.Parts, Values: values}
		e.noteUse(watcher, template)
		return template
	}
	for i, arg := range watcher.Args {
		if template, ok := arg.(*ir.Template); ok {
			watcher.Args[i] = replaced(template)
		}
	}
	for i, record := range watcher.DebugRecords() {
		watcher.Records[i] = replaced(record)
	}
}

// UsedOutside reports whether a use of in lies in a block for which inside
// returns false. A phi uses its operand at the end of the incoming block.
func (e *Editor) UsedOutside(in *ir.Instr, inside func(*ir.Block) bool) bool {
	for _, user := range e.Users(in) {
		for i, arg := range user.Args {
			if arg == ir.Value(in) && !inside(useBlock(user, i)) {
				return true
			}
		}
	}
	return false
}

func useBlock(user *ir.Instr, operand int) *ir.Block {
	if user.Op == ir.OpPhi {
		return user.Blocks[operand]
	}
	return user.Block
}
