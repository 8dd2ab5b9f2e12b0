/* string.h, ctype.h, and numbers read from text. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *volatile words[] = {"", "a", "abc", "abd", "ABC", "hello, world", "\xff"};
static const char *volatile numbers[] = {
    "",    "  42x", "-0x1fz", "0x",       "0755",  "+",     "9223372036854775808", "-9223372036854775808",
    "-1",  "1e3",   "1e",     ".5.5",     ".",     "0x1.8", "99999999999999999999", "0x1p-2",
    "inf", "-nan",  "1e999",  "1e-999", "3.14159", "-0",    "2.2250738585072014e-308"};

static int sign(int x) { return (x > 0) - (x < 0); }
static long offset(const char *found, const char *start) { return found ? found - start : -1; }

static void compare(const char *a, const char *b) {
  char joined[40];
  memset(joined, '#', sizeof joined);
  strncpy(joined, a, 14);
  strncat(strcat(joined, "+"), b, 3);
  printf("%s %d %d %d %zu %zu %ld %ld %ld %ld %ld\n", joined, sign(strcmp(a, b)), sign(strncmp(a, b, 2)), sign(strcasecmp(a, b)),
         strspn(a, b), strcspn(a, b), offset(strstr(a, b), a), offset(strchr(a, *b), a), offset(strrchr(a, 'l'), a),
         offset(strpbrk(a, b), a), offset(memchr(a, *b, strlen(a)), a));
}

static void parse(const char *text) {
  char *end;
  for (int base = 0; base <= 16; base += 8) {
    errno = 0;
    long x = strtol(text, &end, base);
    printf("%ld %ld %d %lu ", x, end - text, errno, strtoul(text, NULL, base));
  }
  errno = 0;
  double d = strtod(text, &end);
  printf("%a %ld %d ", d, end - text, errno);
  printf("%a %d\n", strtof(text, NULL), atoi(text));
}

static void scan(void) {
  int a = 0, b = 0, used = 0;
  unsigned char small = 0;
  char word[16] = "", set[16] = "", c = 0;
  float f = 0;
  double d = 0;
  int n = sscanf(" 12, 0x1F name=va-lue;1.5 2e3 Z 777", "%d,%i %4s=%[a-z-]%*c%f%lf %c%2hhu%n", &a, &b, word, set, &f, &d, &c, &small, &used);
  printf("%d %d %d %s %s %g %g %c %d %d\n", n, a, b, word, set, f, d, c, small, used);
  printf("%d %d %d\n", sscanf("", "%d", &a), sscanf("x", "%d", &a), sscanf("5%", "%d%% %d", &a, &b));
}

int main(void) {
  for (int i = 0; i < 7; i++)
    for (int j = 0; j < 7; j++) compare(words[i], words[j]);
  for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; i++) parse(numbers[i]);
  for (int c = EOF; c < 256; c++)
    printf("%d%d%d%d%d%d%d%d %d %d %d\n", !isalnum(c), !isspace(c), !ispunct(c), !isxdigit(c), !iscntrl(c), !isprint(c), !isupper(c),
           !(isalpha)(c), tolower(c), toupper(c), (toupper)(c));
  char *list = strdup(",,one,two;;three"), *copy = strndup(list, 5);
  for (char *token = strtok(list, ",;"); token; token = strtok(NULL, ",;")) puts(token);
  memmove(copy, copy + 1, 5);
  puts(copy);
  free(list);
  free(copy);
  scan();
  return 0;
}
