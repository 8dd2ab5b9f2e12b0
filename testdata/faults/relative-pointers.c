#include <stdio.h>
#include <stdlib.h>
struct node { int next; int value; };
static struct node a, b, c;
static void link(struct node *from, struct node *to) { from->next = (char *)to - (char *)from; }
int main(void) {
  link(&a, &b); link(&b, &c); a.value = 1; b.value = 2; c.value = 3;
  int sum = 0;
  for (struct node *n = &a;; n = (struct node *)((char *)n + n->next)) { sum += n->value; if (!n->next) break; }
  printf("%d\n", sum);
}
