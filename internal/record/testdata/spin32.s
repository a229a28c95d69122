# A 32-bit program that works until it has been stopped a few times.
	.globl _start
_start:	mov $10, %esi
round:	mov $1000000, %ecx
spin:	dec %ecx
	jnz spin
	mov $77, %eax		# getrusage(RUSAGE_SELF, usage)
	xor %ebx, %ebx
	mov $usage, %ecx
	int $0x80
	cmpl $10, usage		# seconds of user time
	jae end
	cmp %esi, usage+64	# sleeps and stops
	jb round
end:	mov $1, %eax		# exit(0)
	int $0x80

	.lcomm usage, 72
