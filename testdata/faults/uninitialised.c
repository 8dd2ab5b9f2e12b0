#include <stdio.h>
int main(int argc, char **argv) { int x; if (argc > 5) x = 7; printf("%d\n", x); }
