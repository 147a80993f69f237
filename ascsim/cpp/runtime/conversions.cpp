// ACL's conversions of half, and those that compiled code calls for where the processor has no instruction.
// Older system libraries lack the latter. A cast here would call the function itself.
#include <acl/acl_base.h>
#include <ascsim/floats.h>

using namespace ascsim;

#pragma GCC visibility push(default)
extern "C" {
_Float16 __truncsfhf2(float value) { return SameBits<_Float16>(Narrow(value, HALF_FRACTION)); }
_Float16 __truncdfhf2(double value) { return SameBits<_Float16>(Narrow(value, HALF_FRACTION)); }
__bf16 __truncsfbf2(float value) { return SameBits<__bf16>(Narrow(value, BFLOAT_FRACTION)); }
__bf16 __truncdfbf2(double value) { return SameBits<__bf16>(Narrow(value, BFLOAT_FRACTION)); }
float __extendhfsf2(_Float16 value) { return WidenHalf(SameBits<uint16_t>(value)); }
}
#pragma GCC visibility pop

float aclFloat16ToFloat(aclFloat16 value) { return WidenHalf(value); }
aclFloat16 aclFloatToFloat16(float value) { return Narrow(value, HALF_FRACTION); }
