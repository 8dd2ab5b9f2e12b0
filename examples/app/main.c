#include <stdio.h>
#include <stdlib.h>

#include "text.h"

/* app [STRIDE]: a stride of 2 meets only the empty texts. */
int main(int argc, char **argv) {
  int stride = argc > 1 ? atoi(argv[1]) : 1, total = 0;
  for (int i = 0; i < 4000; i += stride) {
    const char *text = samples[i % 4];
    total += count_letters(text) + is_long(count_blanks(text));
  }
  printf("%d\n", total);
  return 0;
}
