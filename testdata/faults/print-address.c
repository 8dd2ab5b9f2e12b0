#include <stdio.h>
static int depth(int n) { int local = n; if (n == 0) printf("%p\n", (void *)&local); return n ? depth(n - 1) + 1 : 0; }
int main(void) { int unused[4] = {1}; return depth(5) != 5 + unused[1]; }
