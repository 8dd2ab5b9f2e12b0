// The memory behind a counted module's counters. counters.h links a copy of this into each module.
//
// Each thread adds to a file of its own in the log, which it maps. So counting takes no atomic
// operation, and nothing is left to write when the program exits, is killed, or is unloaded.
// A file belongs to whoever holds its lock, and a lock lasts as long as the mapping.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

extern const char __weighbridge_directory[]; // LOG/counts/CODE
extern const uint64_t __weighbridge_slots;
extern uint64_t __weighbridge_spare[]; // counts that nobody will read

_Thread_local uint64_t *__weighbridge_counters;

struct mapping {
  uint64_t *counters;
  long thread;
  struct mapping *next;
};

static struct mapping *mappings;
static unsigned files_tried;

enum { PATH_ROOM = 1024, DIGITS = 8 }; // the wrapper keeps the directory's name shorter

static size_t size(void) { return __weighbridge_slots * sizeof(uint64_t); }

// make_directory also tells the log that the module was loaded, even if none of its code runs. It returns the path's end.
static char *make_directory(char *path) {
  char *end = path, *slash = path;
  for (const char *from = __weighbridge_directory; (*end = *from); from++, end++)
    if (*end == '/')
      slash = end;
  if (mkdir(path, 0777) != 0 && errno == ENOENT) {
    *slash = 0;
    mkdir(path, 0777);
    *slash = '/';
    mkdir(path, 0777);
  }
  return end;
}

// map_free_file maps the first file that nobody holds. One that it has no room for stays short, which the reader reports.
// Unlike open and close, the bare system calls are no place where a thread may be cancelled.
static void *map_free_file(void *at) {
  char path[PATH_ROOM], *name = make_directory(path);
  *name++ = '/';
  name[DIGITS] = 0;
  for (;;) {
    unsigned number = __atomic_fetch_add(&files_tried, 1, __ATOMIC_RELAXED);
    for (int i = DIGITS - 1; i >= 0; i--, number /= 10)
      name[i] = '0' + number % 10;
    int file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
      return MAP_FAILED;
    void *counters = MAP_FAILED;
    int refusal = flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (!refusal && posix_fallocate(file, 0, size()) == 0)
      counters = mmap(at, size(), PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), file, 0);
    syscall(SYS_close, file);
    if (refusal != EWOULDBLOCK)
      return counters;
  }
}

static uint64_t *inherit_from_ended_thread(long self) {
  for (struct mapping *m = __atomic_load_n(&mappings, __ATOMIC_ACQUIRE); m; m = m->next) {
    long owner = __atomic_load_n(&m->thread, __ATOMIC_RELAXED);
    int ended = syscall(SYS_tgkill, getpid(), owner, 0) != 0 && errno == ESRCH;
    if (ended && __atomic_compare_exchange_n(&m->thread, &owner, self, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
      return m->counters;
  }
  return 0;
}

// It takes no lock and does not call malloc, since a signal handler or malloc itself may be the first to count.
static uint64_t *new_mapping(long self) {
  uint64_t *counters = map_free_file(0);
  if (counters == MAP_FAILED)
    return __weighbridge_spare;
  struct mapping *m = mmap(0, sizeof *m, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (m == MAP_FAILED)
    return __weighbridge_spare;
  m->counters = counters, m->thread = self, m->next = __atomic_load_n(&mappings, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&mappings, &m->next, m, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
  return counters;
}

__attribute__((cold)) uint64_t *__weighbridge_claim(void) {
  __weighbridge_counters = __weighbridge_spare; // the program may define, and count, what is called here
  int saved = errno;
  long self = syscall(SYS_gettid);
  uint64_t *counters = inherit_from_ended_thread(self);
  __weighbridge_counters = counters ? counters : new_mapping(self);
  errno = saved;
  return __weighbridge_counters;
}

// The functions that called fork still hold the counters' address, so the child maps another file just there.
static void leave_parents_files(void) {
  int saved = errno;
  struct mapping *all = mappings;
  mappings = 0, files_tried = 0;
  for (struct mapping *m = all; m; m = m->next)
    if (m->counters == __weighbridge_counters)
      mappings = m;
    else
      munmap(m->counters, size());
  if (mappings) {
    mappings->next = 0, mappings->thread = syscall(SYS_gettid);
    if (map_free_file(mappings->counters) == MAP_FAILED)
      mmap(mappings->counters, size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
  errno = saved;
}

__attribute__((constructor(101))) static void note_loading(void) {
  int saved = errno;
  char path[PATH_ROOM];
  make_directory(path);
  pthread_atfork(0, 0, leave_parents_files);
  errno = saved;
}
