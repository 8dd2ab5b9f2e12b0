package ir

import "strings"

// GlobalsIn calls visit with the name of each global that a piece of IR text refers to.
func GlobalsIn(text string, visit func(name string)) {
	if !strings.Contains(text, "@") {
		return
	}
	rewriteRefs(new(strings.Builder), text, func(ref string) string {
		if ref[0] == '@' {
			visit(Unquote(ref[1:]))
		}
		return ref
	})
}

// GlobalsInMetadata returns the names of the globals that the scope's nodes refer to.
func (s *Scope) GlobalsInMetadata() map[string]bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	names := make(map[string]bool)
	for _, node := range s.nodes {
		GlobalsIn(node.text, func(name string) { names[name] = true })
	}
	return names
}
