#include "go_asm.h"
#include "textflag.h"
#include "constants_amd64.h"

EACH_8(commas, 0x2c)
EACH_8(points, 0x2e)
EACH_8(zeroDigits, 0x30)
EACH_8(ones, 1)
EACH_8(eights, 8)
EACH_8(nines, 9)
EACH_16(byTen, 0x010a)
EACH_32(byHundred, 0x00010064)
EACH_64(tenThousand, 10000)
EACH_64(firstByte, 0xff)
EACH_64(secondByte, 0xff00)
EACH_64(loneComma, 0x2c)
EACH_64(loneBracket, 0x5d)
EACH_64(intTag, const_shortInt)
EACH_64(tooLarge, -const_shortLimit)
// Each kind of white space, at the place of its low four bits.
VECTOR(spaces, 0x20, 0x00000d00000a0900, 0x20, 0x00000d00000a0900)
// The places of the low halves of the 64-bit lanes.
VECTOR(lowHalves, 0x0000000200000000, 0x0000000600000004, 0, 0)

#define ZERO Y15
#define MINUS_ONE Y14

// BITS sets out to a bit for each byte of the masks Y2 and Y3.
#define BITS(out) \
	VPMOVMSKB Y2, out; \
	VPMOVMSKB Y3, DX;  \
	SHLQ      $32, DX; \
	ORQ       DX, out

// LEADING keeps the bytes of each lane of a mask up to the first that is not set.
#define LEADING(mask, out) \
	VPSUBQ MINUS_ONE, mask, out; \
	VPANDN mask, out, out

// Each turn of the loop parses four numbers, one in each 64-bit lane. It starts at
// the comma before the first, and finds the next turn's comma from the text
// alone, so that turns overlap in the processor. Operands are in Go's order, with
// the result last: VPANDN a, b, out is out = a &^ b.
//
// func parse(text, out []byte) (read, count int)
TEXT ·parse(SB), NOSPLIT, $64-64
	MOVQ     text_base+0(FP), SI
	MOVQ     text_len+8(FP), R12
	LEAQ     -72(SI)(R12*1), R12 // the last SI that leaves 64 bytes, and 8 of a number
	MOVQ     out_base+24(FP), DI
	MOVQ     out_len+32(FP), R13
	LEAQ     -16(DI)(R13*1), R13 // the last DI that leaves room for four numbers
	VPXOR    ZERO, ZERO, ZERO
	VPCMPEQB ZERO, ZERO, MINUS_ONE
	VMOVDQU  spaces<>(SB), Y13
	VMOVDQU  lowHalves<>(SB), Y12

	// A slice without room may have no address to subtract from.
	CMPQ out_len+32(FP), $16
	JLT  done

loop:
	CMPQ SI, R12
	JHI  done
	CMPQ DI, R13
	JHI  done

	// AX gets a bit for each comma in 64 bytes, and BX for each white space.
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPCMPEQB commas<>(SB), Y0, Y2
	VPCMPEQB commas<>(SB), Y1, Y3
	BITS(AX)
	ORQ      $1, AX // the first byte stands for a comma
	VPSHUFB  Y0, Y13, Y2
	VPSHUFB  Y1, Y13, Y3
	VPCMPEQB Y0, Y2, Y2
	VPCMPEQB Y1, Y3, Y3
	BITS(BX)

	// BX gets a bit where each number starts: the addition carries the bit after
	// a comma through white space. R8 to R11 get the first four, or 64.
	LEAQ   (BX)(AX*2), DX
	ANDNQ  DX, BX, BX
	TZCNTQ BX, R8
	BLSRQ  BX, DX
	TZCNTQ DX, R9
	BLSRQ  DX, DX
	TZCNTQ DX, R10
	BLSRQ  DX, DX
	TZCNTQ DX, R11

	// Y0 gets the first eight bytes of each.
	VMOVQ       (SI)(R8*1), X0
	VPINSRQ     $1, (SI)(R9*1), X0, X0
	VMOVQ       (SI)(R10*1), X1
	VPINSRQ     $1, (SI)(R11*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0

	// Masks of the bytes of each part of a number.
	VPXOR    zeroDigits<>(SB), Y0, Y1 // Y1: a digit's byte has become its value
	VPMINUB  nines<>(SB), Y1, Y2
	VPCMPEQB Y1, Y2, Y2               // digits
	VPCMPEQB points<>(SB), Y0, Y3     // Y3: points
	VPOR     Y2, Y3, Y5
	LEADING(Y5, Y4)                   // Y4: the number
	LEADING(Y2, Y5)                   // Y5: its whole part
	VPANDN   Y4, Y5, Y6               // Y6: its point and decimals
	VPSLLQ   $8, Y6, Y7
	VPAND    Y6, Y7, Y7               // Y7: its decimals
	VPCMPEQB ZERO, Y1, Y8             // Y8: zeros

	// Y0 gets the byte after each number, or 0 if that is out of sight.
	VPAND   eights<>(SB), Y4, Y4
	VPSADBW ZERO, Y4, Y4         // Y4: the number's length in bits
	VPSRLVQ Y4, Y0, Y0
	VPAND   firstByte<>(SB), Y0, Y0

	// Y3 gets some bit in each lane that is not for us.
	VPAND    Y7, Y3, Y3              // a second point
	VPANDN   firstByte<>(SB), Y5, Y2 // no whole part
	VPOR     Y2, Y3, Y3
	VPSLLQ   $8, Y8, Y2              // a zero that another digit of the whole part follows
	VPAND    Y5, Y2, Y2
	VPAND    secondByte<>(SB), Y2, Y2
	VPOR     Y2, Y3, Y3
	VPCMPEQQ ZERO, Y6, Y6            // Y6: the lanes of integers
	VPCMPEQQ ZERO, Y7, Y2            // a point without decimals
	VPXOR    Y6, Y2, Y2
	VPOR     Y2, Y3, Y3

	// Y7 keeps the decimals up to the last that is not zero, since 1.50 is 1.5.
	VPANDN Y7, Y8, Y8
	VPSRLQ $8, Y8, Y2
	VPOR   Y2, Y8, Y8
	VPSRLQ $16, Y8, Y2
	VPOR   Y2, Y8, Y8
	VPSRLQ $32, Y8, Y2
	VPOR   Y2, Y8, Y8
	VPAND  Y8, Y7, Y7

	// Y6 gets the tags.
	VPAND   intTag<>(SB), Y6, Y6
	VPAND   ones<>(SB), Y7, Y2
	VPSADBW ZERO, Y2, Y2
	VPOR    Y2, Y6, Y6

	// The decimals move up over the point, and then all digits to the end of the lane.
	VPAND   Y7, Y1, Y2
	VPSRLQ  $8, Y2, Y2
	VPAND   Y5, Y1, Y1
	VPOR    Y2, Y1, Y1
	VPOR    Y5, Y7, Y2
	VPANDN  eights<>(SB), Y2, Y2
	VPSADBW ZERO, Y2, Y2
	VPSLLVQ Y2, Y1, Y1

	// Neighbours combine into numbers of two digits, then four, then eight.
	VPMADDUBSW byTen<>(SB), Y1, Y1
	VPMADDWD   byHundred<>(SB), Y1, Y1
	VPSRLQ     $32, Y1, Y2
	VPMULUDQ   tenThousand<>(SB), Y1, Y1
	VPADDQ     Y2, Y1, Y1
	VPAND      tooLarge<>(SB), Y1, Y2
	VPOR       Y2, Y3, Y3

	// All four are stored, and counted afterwards.
	VPSLLQ  $8, Y1, Y1
	VPOR    Y6, Y1, Y1
	VPERMD  Y1, Y12, Y1
	VMOVDQU X1, (DI)

	// CX gets a bit for each good number that a comma follows.
	VPCMPEQQ  ZERO, Y3, Y3 // Y3: the lanes of good numbers
	VPCMPEQQ  loneComma<>(SB), Y0, Y2
	VPAND     Y3, Y2, Y2
	VMOVMSKPD Y2, CX

	// Go on from the comma after the fourth, if all is well and it is in sight.
	BLSRQ  AX, AX
	BLSRQ  AX, AX
	BLSRQ  AX, AX
	BLSRQ  AX, AX
	JEQ    last
	CMPL   CX, $0xf
	JNE    last
	TZCNTQ AX, AX
	ADDQ   AX, SI
	ADDQ   $16, DI
	JMP    loop

last:
	// A number counts if a comma or a bracket follows it, a comma has followed all
	// before it, and its start was in sight. AX gets how many do.
	VPCMPEQQ  loneBracket<>(SB), Y0, Y2
	VPAND     Y3, Y2, Y2
	VMOVMSKPD Y2, AX
	ORL       CX, AX
	LEAL      1(CX)(CX*1), CX
	ANDL      CX, AX
	NOTL      AX
	TZCNTL    AX, AX
	POPCNTQ   BX, BX
	CMPQ      BX, AX
	CMOVQLT   BX, AX
	TESTQ     AX, AX
	JEQ       done

	// SI moves past the last of them, by its start and its length.
	MOVQ    R8, 0(SP)
	MOVQ    R9, 8(SP)
	MOVQ    R10, 16(SP)
	MOVQ    R11, 24(SP)
	VMOVDQU Y4, 32(SP)
	ADDQ    -8(SP)(AX*8), SI
	MOVQ    24(SP)(AX*8), DX
	SHRQ    $3, DX
	ADDQ    DX, SI
	LEAQ    (DI)(AX*4), DI

done:
	SUBQ text_base+0(FP), SI
	MOVQ SI, read+48(FP)
	SUBQ out_base+24(FP), DI
	SHRQ $2, DI
	MOVQ DI, count+56(FP)
	VZEROUPPER
	RET
