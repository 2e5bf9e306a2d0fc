/* Starts a program on QEMU's Cortex-M4 (mps2-an386). Link it with -Wl,--section-start=.vectors=0. */
#include <stdint.h>

void _start(void);

static void reset(void) {
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20; /* Switches the floating-point unit on. */
    __asm__ volatile("dsb\n\tisb");
    _start();
}

__attribute__((section(".vectors"), used)) void (*const board_vectors[])(void) = {(void (*)(void))0x20400000, reset};
