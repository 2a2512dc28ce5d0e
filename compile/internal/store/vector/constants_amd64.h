// VECTOR defines a constant of four 64-bit lanes, and the others repeat one value.
#define VECTOR(name, a, b, c, d) \
	DATA name<>+0(SB)/8, $(a);  \
	DATA name<>+8(SB)/8, $(b);  \
	DATA name<>+16(SB)/8, $(c); \
	DATA name<>+24(SB)/8, $(d); \
	GLOBL name<>(SB), RODATA|NOPTR, $32

#define EACH_64(name, value) VECTOR(name, value, value, value, value)
#define EACH_32(name, value) EACH_64(name, (value)*0x0000000100000001)
#define EACH_16(name, value) EACH_64(name, (value)*0x0001000100010001)
#define EACH_8(name, value) EACH_64(name, (value)*0x0101010101010101)
