; RUN: opt -passes=correlated-propagation -S %s
; The remainder of a number below 16 becomes a comparison and a select, which gets no weights.

define i32 @last_digit(i32 %x) {
  %small = and i32 %x, 15
  %digit = urem i32 %small, 10
  ret i32 %digit
}
