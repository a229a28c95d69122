// Calls work exactly 8000 times, from a call site that has a discriminator.
// A round takes four branches, so with a period of 32 every sample falls at the
// same place in it. Each argument adds one branch before the loop, to move that place.
volatile int sink;

__attribute__((noinline)) void work(int i) {
  sink = i;
  sink = i + 1;
  sink = i + 2;
}

int main(int argc, char **argv) {
#pragma nounroll
  while (argc--)
    sink = argc;
#pragma nounroll
  for (int i = 0; i < 8000; i++) { work(i); __asm__ volatile("jmp 1f; nop; 1:"); }
  return 0;
}
