#include "core/threads/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "voxfilt/plan.h"

typedef struct request {
  struct request *next;
  vox_worker_fn work;
  void *user;
  int wanted, started, running;
} request;

struct vox_pool {
  pthread_mutex_t lock;
  pthread_cond_t requested, finished;
  request *requests;
  bool stopping;
  int thread_count;
  pthread_t threads[VOX_MAX_THREADS];
};

static request *open_request(const vox_pool *pool) {
  request *found = pool->requests;
  while (found && found->started == found->wanted)
    found = found->next;
  return found;
}

static void *serve(void *argument) {
  vox_pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (!pool->stopping) {
    request *taken = open_request(pool);
    if (!taken) {
      pthread_cond_wait(&pool->requested, &pool->lock);
      continue;
    }
    const int worker = taken->started++;
    ++taken->running;
    pthread_mutex_unlock(&pool->lock);
    taken->work(taken->user, worker);
    pthread_mutex_lock(&pool->lock);
    if (--taken->running == 0)
      pthread_cond_broadcast(&pool->finished);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

/* If the system grants fewer threads, the work is shared among those. */
static void grow(vox_pool *pool, int thread_count) {
  if (pool->thread_count >= thread_count)
    return;
#ifndef _WIN32
  /* The program's own threads should get its signals. */
  sigset_t blocked, previous;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
#endif
  while (pool->thread_count < thread_count &&
         pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) == 0)
    ++pool->thread_count;
#ifndef _WIN32
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
#endif
}

vox_pool *vox_pool_create(void) {
  vox_pool *pool = calloc(1, sizeof *pool);
  if (pool) {
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->requested, NULL);
    pthread_cond_init(&pool->finished, NULL);
  }
  return pool;
}

void vox_pool_destroy(vox_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pool->stopping = true;
  pthread_cond_broadcast(&pool->requested);
  pthread_mutex_unlock(&pool->lock);
  for (int i = 0; i < pool->thread_count; ++i)
    pthread_join(pool->threads[i], NULL);
  pthread_cond_destroy(&pool->finished);
  pthread_cond_destroy(&pool->requested);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}

void vox_pool_reserve(vox_pool *pool, int workers) {
  pthread_mutex_lock(&pool->lock);
  grow(pool, workers - 1);
  pthread_mutex_unlock(&pool->lock);
}

/* With the lock held. The caller of a run may want to cancel while others are still at work. */
static void wait_for_a_worker(vox_pool *pool, vox_progress *progress) {
  if (!progress || !progress->callback) {
    pthread_cond_wait(&pool->finished, &pool->lock);
    return;
  }
  struct timespec due;
  clock_gettime(CLOCK_REALTIME, &due);
  const long later = due.tv_nsec + VOX_PROGRESS_NANOSECONDS / 2;
  due = (struct timespec){due.tv_sec + later / 1000000000, later % 1000000000};
  pthread_cond_timedwait(&pool->finished, &pool->lock, &due);
  pthread_mutex_unlock(&pool->lock);
  vox_progress_poll(progress);
  pthread_mutex_lock(&pool->lock);
}

void vox_pool_run(vox_pool *pool, int workers, vox_worker_fn work, void *user, vox_progress *progress) {
  if (workers <= 1) {
    work(user, 0);
    return;
  }
  pthread_mutex_lock(&pool->lock);
  grow(pool, workers - 1);
  request mine = {.next = pool->requests, .work = work, .user = user, .wanted = workers, .started = 1};
  pool->requests = &mine;
  pthread_cond_broadcast(&pool->requested);
  pthread_mutex_unlock(&pool->lock);

  work(user, 0);

  pthread_mutex_lock(&pool->lock);
  request **link = &pool->requests;
  while (*link != &mine)
    link = &(*link)->next;
  *link = mine.next;
  while (mine.running)
    wait_for_a_worker(pool, progress);
  pthread_mutex_unlock(&pool->lock);
}

static long allowed_processors(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
#endif
#ifdef _WIN32
  return pthread_num_processors_np();
#else
  return sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

/* The variable may list a count for each level of nesting. Like OpenMP, this passes over any other text. */
int vox_default_threads(void) {
  const char *text = getenv("OMP_NUM_THREADS");
  char *rest = NULL;
  long count = text ? strtol(text, &rest, 10) : 0;
  if (count < 1 || !strchr(",", rest[strspn(rest, " \t\r\n")]))
    count = allowed_processors();
  return count < 1 ? 1 : count > VOX_MAX_THREADS ? VOX_MAX_THREADS : (int)count;
}
