// The 16-bit conversions, as a library that test_floats.py calls on whole arrays.
#include <acl/acl.h>
#include <opdev/fp16_t.h>

#include <cstdlib>

using ascsim::SameBits;
using op::bfloat16;
using op::fp16_t;

#define MAP(name, From, To, ...)                                                                                       \
    extern "C" void name(const From* from, To* to, size_t count)                                                       \
    {                                                                                                                  \
        for (size_t i = 0; i < count; ++i) {                                                                           \
            const From x = from[i];                                                                                    \
            to[i] = __VA_ARGS__;                                                                                       \
        }                                                                                                              \
    }

MAP(acl_narrow, float, uint16_t, aclFloatToFloat16(x))
MAP(acl_widen, uint16_t, float, aclFloat16ToFloat(x))
MAP(op_narrow, double, fp16_t, x)
MAP(op_widen, uint16_t, float, fp16_t(x))
MAP(op_narrow_bfloat, float, bfloat16, x)
MAP(op_widen_bfloat, uint16_t, float, bfloat16(x, bfloat16::from_bits()))
MAP(op_to_int8, fp16_t, int8_t, static_cast<int8_t>(x))
MAP(op_arithmetic, fp16_t, fp16_t, x* x - x / fp16_t(3) + -x)

#ifdef __clang__
extern "C" {
_Float16 __truncsfhf2(float);
_Float16 __truncdfhf2(double);
__bf16 __truncsfbf2(float);
__bf16 __truncdfbf2(double);
float __extendhfsf2(_Float16);
}
MAP(narrow, float, _Float16, __truncsfhf2(x))
MAP(narrow_double, double, _Float16, __truncdfhf2(x))
MAP(narrow_bfloat, float, __bf16, __truncsfbf2(x))
MAP(narrow_double_bfloat, double, __bf16, __truncdfbf2(x))
MAP(widen, _Float16, float, __extendhfsf2(x))
static_assert(std::is_convertible_v<__bf16, bfloat16> && std::is_constructible_v<__bf16, bfloat16>);
#endif

static_assert(sizeof(fp16_t) == 2 && sizeof(bfloat16) == 2 && std::is_trivially_copyable_v<fp16_t>);
static_assert(fp16_t(RAND_MAX / 2) / fp16_t(RAND_MAX) == 1 && fp16_t(RAND_MAX).IsInf() == 1);
static_assert(fp16_t(uint16_t(0x3C00)) == 1 && (fp16_t() = uint16_t(3)) == 3 && (fp16_t(1) += 2) == 3);
static_assert(std::is_same_v<decltype(fp16_t(1) * 2.0F), float> && fp16_t(bfloat16(1.5)) == 1.5);
static_assert(bfloat16(256) + bfloat16(1) == 256 && fp16_t(1) < fp16_t(2) && bfloat16(fp16_t(2)) == 2);
#ifdef ASCSIM_HAS_FLOAT16
static_assert(std::is_convertible_v<_Float16, fp16_t> && std::is_constructible_v<_Float16, fp16_t>);
#endif
