// A stack machine that counts the steps of Collatz sequences. Some of its
// operations run far more often than others, which only a profile can tell the
// compiler. Usage: app [LIMIT]
#include <stdio.h>
#include <stdlib.h>

enum opcode { PUSH, COPY, ADD, MULTIPLY, DIVIDE, REMAINDER, JUMP, JUMP_IF_ZERO, COUNT, STOP };

struct instruction {
  enum opcode opcode;
  long operand;
};

const struct instruction collatz[] = {
    /*  0 */ {COPY}, {PUSH, -1}, {ADD}, {JUMP_IF_ZERO, 17}, {COUNT},
    /*  5 */ {COPY}, {PUSH, 2}, {REMAINDER}, {JUMP_IF_ZERO, 14},
    /*  9 */ {PUSH, 3}, {MULTIPLY}, {PUSH, 1}, {ADD}, {JUMP, 0},
    /* 14 */ {PUSH, 2}, {DIVIDE}, {JUMP, 0},
    /* 17 */ {STOP},
};

static long arithmetic(enum opcode opcode, long left, long right) {
  if (opcode == MULTIPLY)
    return left * right;
  if (opcode == DIVIDE)
    return left / right;
  if (opcode == REMAINDER)
    return left % right;
  return left + right;
}

__attribute__((noinline)) long run(const struct instruction *code, long input) {
  long stack[8] = {input}, *top = stack, count = 0;
  for (const struct instruction *next = code;;) {
    struct instruction now = *next++;
    switch (now.opcode) {
    case PUSH:
      *++top = now.operand;
      break;
    case COPY:
      top[1] = top[0];
      top++;
      break;
    case JUMP:
      next = code + now.operand;
      break;
    case JUMP_IF_ZERO:
      if (*top-- == 0)
        next = code + now.operand;
      break;
    case COUNT:
      count++;
      break;
    case STOP:
      return count;
    default:
      top--;
      top[0] = arithmetic(now.opcode, top[0], top[1]);
    }
  }
}

int main(int argc, char **argv) {
  long limit = argc > 1 ? atol(argv[1]) : 100000, steps = 0;
  for (long n = 1; n <= limit; n++)
    steps += run(collatz, n);
  printf("%ld steps\n", steps);
  return 0;
}
