#include "text.h"

const char *const samples[4] = {"", "a b  c", "", "the quick brown fox jumps over the lazy dog"};
