// Conversions of the two 16-bit floating-point formats. They need no help from the system's libraries.
#pragma once

#include <stdint.h>

#if defined(__clang__) || __GNUC__ >= 13 || (__GNUC__ == 12 && defined(__x86_64__))
#define ASCSIM_HAS_FLOAT16 // the type `_Float16`
#endif

namespace ascsim {
constexpr int HALF_FRACTION = 10;
constexpr int BFLOAT_FRACTION = 7;

template <typename To, typename From>
constexpr To SameBits(From value)
{
    return __builtin_bit_cast(To, value);
}

// To the nearest number that has `fraction` bits of fraction in 16, with ties to even.
constexpr uint16_t Narrow(double value, int fraction)
{
    const uint64_t bits = SameBits<uint64_t>(value);
    const uint16_t sign = bits >> 48 & 0x8000;
    const int top = 0x7FFF >> fraction;
    const uint64_t infinity = static_cast<uint64_t>(top) << fraction;
    if (value != value) {
        return sign | infinity | 1 << (fraction - 1);
    }
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023 + top / 2;
    const int dropped = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 54) {
        return sign;
    }
    const uint64_t digits = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
    const uint64_t rounded = (digits + (1ULL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    const uint64_t magnitude = rounded + (exponent < 1 ? 0 : static_cast<uint64_t>(exponent - 1) << fraction);
    return sign | (magnitude < infinity ? magnitude : infinity);
}

// Reference code calls this in its innermost loop, often unoptimised: so it calls nothing, and never tests the sign.
[[gnu::always_inline]] constexpr float WidenHalf(uint16_t bits)
{
#if defined(ASCSIM_HAS_FLOAT16) && (defined(__F16C__) || defined(__aarch64__))
    return __builtin_bit_cast(_Float16, bits);
#else
    const uint32_t moved = static_cast<uint32_t>(static_cast<int16_t>(bits)) << 13 & 0x8FFFE000U;
    return (bits & 0x7C00) == 0x7C00 ? __builtin_bit_cast(float, moved | 0x7F800000U)
                                     : __builtin_bit_cast(float, moved) * 0x1p112F;
#endif
}

[[gnu::always_inline]] constexpr float WidenBfloat(uint16_t bits)
{
    return __builtin_bit_cast(float, static_cast<uint32_t>(bits) << 16);
}
} // namespace ascsim
