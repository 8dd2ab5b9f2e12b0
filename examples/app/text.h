extern const char *const samples[4];
int count_letters(const char *text);
int count_blanks(const char *text);
int is_long(int length);
