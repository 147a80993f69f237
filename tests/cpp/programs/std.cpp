// AscendC::Std, against C++'s own library and known values. It prints the line of each check that fails.
#include <ascsim/std.h>

#include <cmath>
#include <cstdio>
#include <functional>

using namespace AscendC;
using namespace AscendC::Std;

#define SAME(...) static_assert(std::is_same_v<__VA_ARGS__>)
#define CHECK(...) ((__VA_ARGS__) ? 0 : printf("line %d\n", __LINE__))

struct Base {};
struct Derived : Base {};
union Either {
    int a;
};

static_assert(is_same_v<int, int32_t> && !is_same<int, const int>::value && IsNotSame<int, long>());
static_assert(std::is_base_of_v<true_type, is_same<int, int>> && std::is_base_of_v<false_type, is_void<int>>);
static_assert(is_base_of_v<Base, Derived> && !is_base_of_v<Derived, Base> && !is_base_of_v<int, int>);
static_assert(is_convertible_v<Derived*, Base*> && !is_convertible_v<Base*, Derived*>);
static_assert(is_floating_point_v<const double> && !is_floating_point_v<int>);
#ifdef ASCSIM_HAS_FLOAT16
static_assert(is_floating_point_v<const _Float16>);
#endif
#ifdef __clang__
static_assert(!is_floating_point_v<__bf16>);
#endif
static_assert(is_integral_v<bool> && is_integral_v<Int<3>> && !is_integral_v<char16_t> && !is_integral_v<int&>);
static_assert(is_class_v<Base> && !is_class_v<Either> && is_union_v<Either> && is_function_v<int(int)>);
static_assert(is_array_v<int[]> && is_pointer_v<int* const> && is_const_v<int* const> && !is_const_v<const int*>);
static_assert(is_reference_v<int&&> && is_rvalue_reference_v<int&&> && !is_lvalue_reference_v<int&&>);
static_assert(is_referenceable<int>() && !is_referenceable<void>() && is_same_uncvref<const int&, int>());
static_assert(is_one_of_v<int, char, int> && !is_one_of<int>() && !is_one_of_v<int, char>);
static_assert(is_one_of_value_v<int, 2, 1, 2> && !is_one_of_value_v<int, 2, 1, 3> && !is_one_of_value_v<int, 2>);
static_assert(is_constant<4U, const Int<4>&>() && !is_constant<4U, Int<5>>() && !is_constant<4, int>());
SAME(remove_cvref_t<const volatile int&>, int);
SAME(add_pointer_t<conditional_t<false, int, char&>>, char*);
SAME(decltype(Int<7>() % Int<4>() * Int<5>() - Int<1>() + Int<6>() / Int<2>()), Int<17>);
SAME(make_index_sequence<3>, index_sequence<0, 1, 2>);
static_assert(make_index_sequence<0>::size() == 0 && make_index_sequence<64>::size() == 64);

using Mixed = tuple<int, Int<2>, tuple<int, int>>;
static_assert(tuple_size_v<const Mixed> == 3 && tuple_size_v<tuple<>> == 0 && std::is_trivially_copyable_v<Mixed>);
static_assert(is_tuple_v<Mixed> && is_tuple_v<const Mixed> && !is_tuple_v<int> && !is_tuple_v<const int>);
SAME(tuple_element<1, const Mixed>::type, const Int<2>);
SAME(decltype(get<0>(declval<Mixed>())), int&&);
SAME(decltype(get<0>(declval<const Mixed&>())), const int&);
SAME(decltype(make_tuple("a", 1.0F)), tuple<const char*, float>);
SAME(decltype(make_tuple()), tuple<>);

static_assert(IsSameType<int, int>::value && std::is_base_of_v<FalseType, IsSameType<int, char>>);
static_assert(SupportType<int, char, int>() && !SupportType<Tuple<int, char>, Tuple<char, int>>());
static_assert(SupportEnum<2, 1, 2>() && SupportBytes<short, 1, 2>() && !SupportBytes<int, 1, 2>());
SAME(Conditional<false, int, char>::type, char);

int main()
{
    Mixed mixed{1, {}, {3, 4}};
    get<1>(get<2>(mixed)) += 10;
    CHECK(get<0>(mixed) == 1 && get<1>(mixed) == 2 && get<1>(get<2>(mixed)) == 14 && mixed.GetValue() == 1);
    CHECK(get<0>(get<0>(make_tuple(make_tuple(5)))) == 5 && get<1>(tuple<int, float>()) == 0);

    int a = 0;
    long b = 0;
    tie(a, ignore, b) = make_tuple(7, 8.0, 9);
    CHECK(a == 7 && b == 9);
    tuple<long, long> wide;
    wide = make_tuple(1, 2);
    CHECK(get<0>(wide) == 1 && get<1>(wide) == 2);
    auto referring = Std::make_tuple(std::ref(a));
    get<0>(referring) = 3;
    CHECK(a == 3 && &get<1>(forward_as_tuple(1, b)) == &b);

    CHECK(max(2, 3) == 3 && min(2.5F, -1.0F) == -1 && max(NAN, 1.0F) == 1 && std::isnan(min(1.0F, NAN)));
    CHECK(ceil_division(17, 8) == 3 && ceil_align(17, Int<8>()) == 24 && divide(17, 8) == 2);
    CHECK(Std::abs(-3) == 3 && Std::abs(INT64_MIN) == INT64_MIN && Std::abs(int8_t(-128)) == -128);
    CHECK(!std::signbit(Std::abs(-0.0F)) && Std::sqrt(6.25F) == 2.5F && Std::sqrt(int64_t(15)) == 3);
    CHECK(Std::sqrt(3037000499L * 3037000499L - 1) == 3037000498 && Std::sqrt(INT64_MAX) == 3037000499);
    puts("done");
}
