#include <stdio.h>
static int grows_down(char *outer) { char inner; return &inner < outer; }
int main(void) { char outer; puts(grows_down(&outer) ? "down" : "up"); }
