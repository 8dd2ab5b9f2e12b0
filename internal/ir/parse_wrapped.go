package ir

import "strings"

// LLVM's parser ignores line ends, since it knows every keyword. Ours carries unknown words
// along, so it ends a statement with its line unless the next begins with one of these.
var continuingWords = wordSet(`align alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent coro_elide_safe
	coro_only_destroy_when_complete denormal_fpenv disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable
	inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize mustprogress naked nobuiltin nocallback
	nocf_check nodivergencesource noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone
	noreturn nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize
	preallocated presplitcoroutine readnone readonly returns_twice safestack sanitize_address sanitize_alloc_token
	sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking
	sanitize_thread sanitize_type shadowcallstack skipprofile speculatable ssp sspreq sspstrong strictfp uwtable vscale_range
	willreturn writeonly
	addrspace comdat gc local_unnamed_addr partition section unnamed_addr
	acq_rel acquire monotonic release seq_cst syncscope unordered`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// continuesStatement reports whether the current token is an attribute or an option, which cannot begin one.
func (l *lexer) continuesStatement() bool {
	return l.kind == stringToken || l.kind == groupToken || l.kind == wordToken && continuingWords[l.token()]
}

// afterStatement reports whether the current token begins a line, and a statement with it.
func (l *lexer) afterStatement() bool { return l.startsLine && !l.continuesStatement() }

// withoutComments keeps the words of a comment from being taken for attributes.
func withoutComments(text string) string {
	if !strings.Contains(text, ";") && !strings.Contains(text, "/*") {
		return text
	}
	var out strings.Builder
	lex := lexer{text: text}
	for lex.next(); lex.kind != endToken; lex.next() {
		if lex.start > lex.previousEnd {
			out.WriteByte(' ')
		}
		out.WriteString(lex.token())
	}
	return out.String()
}
