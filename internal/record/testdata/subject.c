// Programs to record. The first argument picks one; each says what it saw.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;
static _Atomic int faults;

NOINLINE void inner(int i) { sink += i & 1 ? sink >> 3 : i; }
NOINLINE void middle(int i) { for (int j = 0; j < 3; j++) inner(i + j), sink++; }
NOINLINE void outer(int n) { while (n--) middle(n), sink++; }

static long milliseconds(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

// Repeats a statement for some of the thread's processor time.
#define FOR_MS(ms) for (long end = milliseconds() + (ms); milliseconds() < end;)

// Counts the times that the thread has slept or been stopped. It gives up after
// ten seconds of work, so that a thread that nobody stops comes to an end.
static long stops(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  if (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec >= 10) puts("not sampled"), exit(1);
  return usage.ru_nvcsw;
}

// Repeats a statement that never sleeps until the recorder has come by often
// enough, however busy the machine is.
#define FOR_STOPS(n) for (long end = stops() + (n); stops() < end;)

static void *work(void *unused) {
  FOR_STOPS(30) outer(200000);
  printf("%d\n", gettid());
  return unused;
}

static void start(pthread_t *t, void *(*f)(void *), void *argument) { pthread_create(t, NULL, f, argument); }

// Prints the ID of each task that works: threads, a child, a new program and an orphan.
static void family(char *self) {
  int done[2];
  pipe(done);
  if (!fork()) work(NULL), exit(0);
  if (!fork()) execl(self, self, "plugin", NULL);
  if (!fork()) {
    if (!fork()) work(NULL);
    exit(0);
  }
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) start(&threads[i], work, NULL);
  work(NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  close(done[1]);
  read(done[0], done, 1);
}

static void plugin(void) {
  work(NULL);
  double (*f)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "sin");
  FOR_STOPS(30) for (int i = 0; i < 50000; i++) sink += f(i);
}

static void expect(const char *call, long got, long want) {
  if (got != want && faults++ < 5) printf("%s gave %ld, not %ld (%s)\n", call, got, want, strerror(errno));
}

enum { SIZE = 1 << 20 };
static unsigned char pattern[SIZE], received[SIZE];

static void *drain_pipe(void *fd) {
  for (long n, at = 0; (n = read((long)fd, received, SIZE - at)) > 0; at = (at + n) % SIZE)
    expect("the pipe's content", memcmp(received, pattern + at, n), 0);
  return NULL;
}

static void *drain_socket(void *fd) {
  for (long n; (n = recv((long)fd, received, SIZE, MSG_WAITALL));) {
    expect("recv", n, SIZE);
    expect("the socket's content", memcmp(received, pattern, SIZE), 0);
  }
  return NULL;
}

// Keeps entering the calls that a ptrace stop would fail or cut short.
static void calls(void) {
  int poller = epoll_create1(0), zero = open("/dev/zero", O_RDONLY), fds[2];
  struct epoll_event event;
  sigset_t none;
  sigemptyset(&none);
  FOR_MS(150) {
    expect("epoll_pwait2", epoll_pwait2(poller, &event, 1, &(struct timespec){0, 1000}, NULL), 0);
    expect("sigtimedwait", sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) ? errno : 0, EAGAIN);
  }
  FOR_MS(60) expect("read", read(zero, pattern, SIZE), SIZE);
  FOR_MS(60) expect("getrandom", getrandom(pattern, SIZE, 0), SIZE);

  int file = memfd_create("file", 0), copy = memfd_create("copy", 0);
  write(file, pattern, SIZE);
  FOR_MS(60) expect("copy_file_range", copy_file_range(file, &(off_t){0}, copy, &(off_t){0}, SIZE, 0), SIZE);

  struct iovec parts[] = {{pattern, 1000}, {pattern + 1000, SIZE / 2}, {NULL, 0}, {pattern + 1000 + SIZE / 2, SIZE / 2 - 1000}};
  pthread_t reader;
  pipe(fds);
  start(&reader, drain_pipe, (void *)(long)fds[0]);
  FOR_MS(100) {
    expect("write", write(fds[1], pattern, SIZE), SIZE);
    expect("writev", writev(fds[1], parts, 4), SIZE);
    expect("pwritev2", pwritev2(fds[1], parts, 4, -1, 0), SIZE);
  }
  close(fds[1]);
  pthread_join(reader, NULL);

  socketpair(AF_UNIX, SOCK_STREAM, 0, fds);
  start(&reader, drain_socket, (void *)(long)fds[0]);
  FOR_MS(100) {
    expect("send", send(fds[1], pattern, SIZE, 0), SIZE);
    expect("sendmsg", sendmsg(fds[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0), SIZE);
    expect("sendfile", sendfile(fds[1], file, &(off_t){0}, 2 * SIZE), SIZE);
  }
  close(fds[1]);
  pthread_join(reader, NULL);
  printf("%d faults\n", faults);
}

// Gives a system call an outcome other than its own.
static void forbid(int call, unsigned outcome) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, outcome), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  expect("seccomp", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}), 0);
}

// Writes to a socket from a sandbox that allows no other way of sending.
static void sandboxed(void) {
  int fds[2];
  pthread_t reader;
  forbid(SYS_sendto, SECCOMP_RET_KILL_PROCESS);
  socketpair(AF_UNIX, SOCK_STREAM, 0, fds);
  start(&reader, drain_socket, (void *)(long)fds[0]);
  FOR_MS(60) expect("write", write(fds[1], pattern, SIZE), SIZE);
  printf("%d faults\n", faults);
}

// Reads until the recorder keeps hold of the main thread.
static void *stall(void *fd) {
  char path[64], status[4096];
  sprintf(path, "/proc/self/task/%d/status", getpid());
  for (int file = open(path, O_RDONLY), traced = 0; traced < 3;) {
    status[pread(file, status, sizeof status - 1, 0)] = 0;
    if (strstr(status, "TracerPid:\t0")) traced = 0, read((long)fd, received, SIZE);
    else traced++, usleep(30000);
  }
  puts("stalled");
  return NULL;
}

// Prints its ID, then writes to a pipe for ever.
static void blocked(void) {
  int fds[2];
  pthread_t reader;
  printf("%d\n", getpid());
  pipe(fds);
  start(&reader, stall, (void *)(long)fds[0]);
  for (;;) write(fds[1], pattern, SIZE);
}

static void *poll_forever(void *unused) {
  struct epoll_event event;
  for (int poller = epoll_create1(0);;) expect("epoll_wait", epoll_wait(poller, &event, 1, -1), 0);
  return unused;
}

// Works while its children end. SIGCHLD is ignored, so the other thread sleeps on.
static void sleeper(void) {
  pthread_t thread;
  start(&thread, poll_forever, NULL);
  for (int round = 0; round < 4; round++) {
    for (int i = 0; i < 10; i++)
      if (!fork()) usleep(60000 + 4000 * i), _exit(0);
    while (waitpid(-1, NULL, WNOHANG) >= 0) outer(20000);
  }
  printf("%d faults\n", faults);
}

static void report(int signal) { write(1, signal == SIGINT ? "INT\n" : "USR1\n", signal == SIGINT ? 4 : 5); }

static void *spin(void *unused) {
  for (;;) outer(20000);
  return unused;
}

// Prints its ID, then works and echoes its input until that ends.
static void serve(void) {
  signal(SIGINT, report);
  signal(SIGUSR1, report);
  pthread_t thread;
  start(&thread, spin, NULL);
  printf("%d\n", getpid());
  for (char line[64]; fgets(line, sizeof line, stdin);) fputs(line, stdout);
}

int main(int argc, char **argv) {
  setlinebuf(stdout);
  if (!strcmp(argv[1], "work")) FOR_STOPS(150) outer(200000);
  if (!strcmp(argv[1], "family")) family(argv[0]);
  if (!strcmp(argv[1], "plugin")) plugin();
  if (!strcmp(argv[1], "calls")) calls();
  if (!strcmp(argv[1], "sleeper")) sleeper();
  if (!strcmp(argv[1], "sandboxed")) sandboxed();
  if (!strcmp(argv[1], "blocked")) blocked();
  if (!strcmp(argv[1], "no-ptrace")) forbid(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM), execv(argv[2], argv + 2);
  if (!strcmp(argv[1], "serve")) serve();
  if (!strcmp(argv[1], "undumpable")) prctl(PR_SET_DUMPABLE, 0), serve();
}
