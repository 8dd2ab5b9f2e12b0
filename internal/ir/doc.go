// Package ir reads, edits and prints the textual IR of LLVM 14 and later.
//
// It understands control flow, types, operands and metadata attachments, and
// carries everything else along as text. Three rules shape the API:
//
//   - What was not edited prints as it was read, byte for byte.
//   - A function body is parsed by the first call of [Function.Load]. Lines
//     that were seen before, but for their local names, are not parsed again.
//   - Code refers to globals by name, never by pointer, so many modules can
//     share one [Function]. A shared function must not be edited: edit a
//     [Function.Clone] and put it into a [Module.Fork].
package ir
