#include "go_asm.h"
#include "textflag.h"
#include "constants_amd64.h"

// Operands are in Go's order, with the result last: VPCMPGTD a, b, out is out = b > a.

EACH_32(tagMask, 0xff)
EACH_32(ones, 1)
EACH_32(sevens, 7)
EACH_32(intTag, const_shortInt)
VECTOR(laneNumbers, 1<<32, 3<<32|2, 5<<32|4, 7<<32|6)
// The worth of a number's last digit, as Factors.
VECTOR(billionths, 100000000<<32|1000000000, 1000000<<32|10000000, 10000<<32|100000, 1000000000<<32|1000)

// LOAD reads a block at SI, where CX numbers at most are left. It sets AX to how
// many of its lanes are numbers whose tag has a place in Factors. Y0 gets the
// block, Y1 its tags, and Y2 a mask of its integers.
#define LOAD \
	VMOVDQU   (SI), Y0;              \
	VPAND     tagMask<>(SB), Y0, Y1; \
	VPCMPEQD  intTag<>(SB), Y1, Y2;  \
	VPCMPGTD  Y1, Y15, Y3;           \
	VPOR      Y2, Y3, Y3;            \
	VMOVMSKPS Y3, AX;                \
	NOTL      AX;                    \
	TZCNTL    AX, AX;                \
	CMPQ      CX, AX;                \
	CMOVQLT   CX, AX

// SPLIT turns Y0 into its digits, and Y1 into the factors of its tags, from Y14.
#define SPLIT \
	VPSRAD  $8, Y0, Y0;  \
	VPMINUD Y15, Y1, Y1; \
	VPERMD  Y14, Y1, Y1

// KEEP_LOWER and KEEP_HIGHER put the least or the greatest of two sets of 64-bit lanes in the second.
#define KEEP_LOWER(new, low) \
	VPCMPGTQ  new, low, Y3; \
	VBLENDVPD Y3, new, low, low

#define KEEP_HIGHER(new, high) \
	VPCMPGTQ  high, new, Y3; \
	VBLENDVPD Y3, new, high, high

#define LOW Y10
#define HIGH Y11
#define TAGS Y12

// FOLD combines the lanes of the totals with those that a shuffle brings to their places.
#define FOLD(shuffle) \
	VPERMQ shuffle, LOW, Y0;  \
	KEEP_LOWER(Y0, LOW);      \
	VPERMQ shuffle, HIGH, Y0; \
	KEEP_HIGHER(Y0, HIGH);    \
	VPERMQ shuffle, TAGS, Y0; \
	VPOR   Y0, TAGS, TAGS

// func summarize(values []byte) (low, high int64, ints, count int, tags uint32)
TEXT ·summarize(SB), NOSPLIT, $0-60
	MOVQ     values_base+0(FP), SI
	MOVQ     values_len+8(FP), CX
	SHRQ     $2, CX
	XORQ     R8, R8            // the count
	XORQ     R9, R9            // of the integers
	VMOVDQU  sevens<>(SB), Y15
	VMOVDQU  billionths<>(SB), Y14
	VMOVDQU  ones<>(SB), Y13
	VPXOR    TAGS, TAGS, TAGS
	VPCMPEQD TAGS, TAGS, Y0
	VPSRLQ   $1, Y0, LOW       // the greatest int64
	VPSLLQ   $63, Y0, HIGH     // the least

loop:
	LOAD
	TESTQ AX, AX
	JEQ   done
	ADDQ  AX, R8

	// Y4 is a mask of the lanes that count. The others repeat the first number, which changes no extreme.
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	VPCMPGTD     laneNumbers<>(SB), Y4, Y4
	VPBROADCASTD X0, Y3
	VBLENDVPS    Y4, Y0, Y3, Y0
	VPAND        tagMask<>(SB), Y0, Y1

	VPAND     Y4, Y2, Y2
	VMOVMSKPS Y2, DX
	POPCNTL   DX, DX
	ADDQ      DX, R9
	VPSLLVD   Y1, Y13, Y2
	VPOR      Y2, TAGS, TAGS

	// The products have 64 bits, so even and odd lanes are multiplied in turn.
	SPLIT
	VPMULDQ Y0, Y1, Y2
	KEEP_LOWER(Y2, LOW)
	KEEP_HIGHER(Y2, HIGH)
	VPSRLQ  $32, Y0, Y0
	VPSRLQ  $32, Y1, Y1
	VPMULDQ Y0, Y1, Y2
	KEEP_LOWER(Y2, LOW)
	KEEP_HIGHER(Y2, HIGH)

	ADDQ $32, SI
	SUBQ $8, CX
	JLE  done
	CMPQ AX, $8
	JEQ  loop

done:
	FOLD($0x4e) // swaps the halves
	FOLD($0xb1) // swaps the lanes of each half
	VMOVQ  X10, low+24(FP)
	VMOVQ  X11, high+32(FP)
	MOVQ   R9, ints+40(FP)
	MOVQ   R8, count+48(FP)
	VPSRLQ $32, TAGS, Y0
	VPOR   TAGS, Y0, Y0
	VMOVD  X0, AX
	MOVL   AX, tags+56(FP)
	VZEROUPPER
	RET

// These shuffles bring the low 1, 2 or 4 bytes of four 32-bit lanes together.
DATA narrowing<>+0(SB)/8, $0x0c080400
DATA narrowing<>+16(SB)/8, $0x0d0c090805040100
DATA narrowing<>+32(SB)/8, $0x0706050403020100
DATA narrowing<>+40(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL narrowing<>(SB), RODATA|NOPTR, $48

// func encode(values, out []byte, factors *Factors, width int) (count int)
TEXT ·encode(SB), NOSPLIT, $0-72
	MOVQ           values_base+0(FP), SI
	MOVQ           values_len+8(FP), CX
	SHRQ           $2, CX
	MOVQ           out_base+24(FP), DI
	MOVQ           factors+48(FP), AX
	VMOVDQU        (AX), Y14
	VMOVDQU        sevens<>(SB), Y15
	MOVQ           width+56(FP), BX
	TZCNTQ         BX, AX
	SHLQ           $4, AX
	LEAQ           narrowing<>(SB), DX
	VBROADCASTI128 (DX)(AX*1), Y13
	XORQ           R8, R8 // the count

loop:
	// All eight lanes are stored, and only AX of them counted.
	LOAD
	SPLIT
	VPMULLD      Y0, Y1, Y0
	VPSHUFB      Y13, Y0, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, (DI)(BX*4)
	ADDQ         AX, R8

	LEAQ (DI)(BX*8), DI
	ADDQ $32, SI
	SUBQ $8, CX
	JLE  done
	CMPQ AX, $8
	JEQ  loop

done:
	MOVQ R8, count+64(FP)
	VZEROUPPER
	RET
