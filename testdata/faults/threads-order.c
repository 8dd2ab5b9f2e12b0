#include <pthread.h>
#include <stdio.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int next_job;
static void *work(void *id) {
  for (;;) {
    pthread_mutex_lock(&lock);
    int job = next_job++;
    pthread_mutex_unlock(&lock);
    if (job >= 200) return 0;
    if ((long)id & 1) printf("odd worker %d\n", job);
    else printf("even worker %d\n", job);
  }
}
int main(void) {
  pthread_t t[4];
  for (long i = 0; i < 4; i++) pthread_create(&t[i], 0, work, (void *)i);
  for (int i = 0; i < 4; i++) pthread_join(t[i], 0);
}
