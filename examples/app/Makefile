CFLAGS = -O2

app: main.o libtext.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

libtext.a: words.o lines.o table.o
	$(AR) rcs $@ $^
