// `AscendC::Std`, and the traits that stand in `AscendC` itself. Where one means what C++'s own does, it is built on
// that.
#pragma once

#include "floats.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __clang__
#define ASCSIM_STD __attribute__((always_inline, nodebug)) constexpr
#else
#define ASCSIM_STD constexpr
#endif

namespace ascsim {
constexpr size_t MOST_STD_ELEMENTS = 64;

template <size_t index, typename T>
struct TuplePart {
    T value;
};

template <size_t index, typename T>
ASCSIM_STD T& PartOf(TuplePart<index, T>& part)
{
    return part.value;
}

template <size_t index, typename T>
ASCSIM_STD const T& PartOf(const TuplePart<index, T>& part)
{
    return part.value;
}

template <typename T>
struct Named {
    using type = T;
};

template <size_t index, typename T>
Named<T> TypeOfPart(const TuplePart<index, T>*);

template <typename T>
using TupleArgument = std::conditional_t<std::is_rvalue_reference_v<T>, T, const T&>;

template <typename Indices, typename... Ts>
struct TupleParts;

template <size_t... index, typename... Ts>
struct TupleParts<std::index_sequence<index...>, Ts...> : TuplePart<index, Ts>... {
    ASCSIM_STD TupleParts() : TuplePart<index, Ts>()... {}
    ASCSIM_STD TupleParts(int, TupleArgument<Ts>... values)
        : TuplePart<index, Ts>{static_cast<TupleArgument<Ts>>(values)}...
    {
    }

    template <typename Other>
    ASCSIM_STD void AssignParts(const Other& other)
    {
        ((PartOf<index>(*this) = PartOf<index>(other)), ...);
    }
};
} // namespace ascsim

namespace AscendC {
namespace Std {
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if, std::enable_if_t;
using std::declval, std::forward, std::move;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_extent, std::remove_extent_t, std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t;

template <typename T>
struct remove_cvref : remove_cv<remove_reference_t<T>> {};
template <typename T>
using remove_cvref_t = typename remove_cvref<T>::type;

// Constants as types.

template <typename T, T number>
struct integral_constant {
    using type = integral_constant;
    using value_type = T;
    static constexpr T value = number;
    ASCSIM_STD T operator()() const noexcept { return number; }
    ASCSIM_STD operator T() const noexcept { return number; }
};

template <bool truth>
using bool_constant = integral_constant<bool, truth>;
using false_type = bool_constant<false>;
using true_type = bool_constant<true>;
template <size_t number>
using Int = integral_constant<size_t, number>;

#define ASCSIM_OPERATOR(sign)                                                                                          \
    template <size_t left, size_t right>                                                                               \
    ASCSIM_STD auto operator sign(Int<left>, Int<right>)                                                               \
    {                                                                                                                  \
        return Int<(left sign right)>();                                                                               \
    }
ASCSIM_OPERATOR(+)
ASCSIM_OPERATOR(-)
ASCSIM_OPERATOR(*)
ASCSIM_OPERATOR(/)
ASCSIM_OPERATOR(%)
#undef ASCSIM_OPERATOR

// Questions about types. Each is a struct, which a program may specialise, and a variable that follows it.

#define ASCSIM_TRAIT(name, ...)                                                                                        \
    template <typename T>                                                                                              \
    struct name : bool_constant<(__VA_ARGS__)> {};                                                                     \
    template <typename T>                                                                                              \
    inline constexpr bool name##_v = name<T>::value;
#define ASCSIM_STANDARD_TRAIT(name) ASCSIM_TRAIT(name, std::name<T>::value)
#define ASCSIM_STANDARD_RELATION(name)                                                                                 \
    template <typename T, typename U>                                                                                  \
    struct name : bool_constant<std::name##_v<T, U>> {};                                                               \
    template <typename T, typename U>                                                                                  \
    inline constexpr bool name##_v = name<T, U>::value;

template <typename T, typename... Choices>
inline constexpr bool is_one_of_v = (std::is_same_v<T, Choices> || ...);
template <typename T, typename... Choices>
struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};

ASCSIM_STANDARD_RELATION(is_same)
ASCSIM_STANDARD_RELATION(is_base_of)
ASCSIM_STANDARD_RELATION(is_convertible)
ASCSIM_STANDARD_TRAIT(is_void)
ASCSIM_STANDARD_TRAIT(is_const)
ASCSIM_STANDARD_TRAIT(is_array)
ASCSIM_STANDARD_TRAIT(is_pointer)
ASCSIM_STANDARD_TRAIT(is_reference)
ASCSIM_STANDARD_TRAIT(is_lvalue_reference)
ASCSIM_STANDARD_TRAIT(is_rvalue_reference)
ASCSIM_STANDARD_TRAIT(is_class)
ASCSIM_STANDARD_TRAIT(is_union)
ASCSIM_STANDARD_TRAIT(is_function)
#ifdef ASCSIM_HAS_FLOAT16
ASCSIM_TRAIT(is_floating_point, is_one_of_v<remove_cv_t<T>, _Float16, float, double, long double>) // not bfloat16_t
#else
ASCSIM_TRAIT(is_floating_point, std::is_floating_point_v<T>)
#endif
ASCSIM_TRAIT(is_integral, std::is_integral_v<T> && !is_one_of_v<remove_cv_t<T>, wchar_t, char16_t, char32_t>)
#undef ASCSIM_STANDARD_RELATION
#undef ASCSIM_STANDARD_TRAIT
#undef ASCSIM_TRAIT

template <typename T, T number>
struct is_integral<integral_constant<T, number>> : true_type {};

template <typename T>
struct is_referenceable : is_reference<add_lvalue_reference_t<T>> {};
template <typename T, typename U>
using IsSame = bool_constant<is_same_v<T, U>>;
template <typename T, typename U>
using IsNotSame = bool_constant<!is_same_v<T, U>>;
template <typename T, typename U>
struct is_same_uncvref : is_same<remove_cvref_t<T>, remove_cvref_t<U>> {};

// Whether the first value is among the others.
template <typename T, T... values>
struct is_one_of_value : false_type {};
template <typename T, T wanted, T... choices>
struct is_one_of_value<T, wanted, choices...> : bool_constant<((wanted == choices) || ...)> {};
template <typename T, T... values>
inline constexpr bool is_one_of_value_v = is_one_of_value<T, values...>::value;

// Whether T is an `integral_constant` of this value.
template <auto wanted, typename T>
struct is_constant
    : conditional_t<is_same_v<T, remove_cvref_t<T>>, false_type, is_constant<wanted, remove_cvref_t<T>>> {};
template <auto wanted, typename T, T number>
struct is_constant<wanted, integral_constant<T, number>> : bool_constant<wanted == number> {};

// Sequences.

template <typename T, T... numbers>
struct IntegerSequence {
    static_assert(sizeof...(numbers) <= ascsim::MOST_STD_ELEMENTS, "the device's sequences have at most 64 numbers");
    using type = IntegerSequence;
    using valueType = T;
    static ASCSIM_STD size_t size() { return sizeof...(numbers); }
};

// Tuples.

template <typename... Ts>
class tuple : public ascsim::TupleParts<std::index_sequence_for<Ts...>, Ts...> {
    static_assert(sizeof...(Ts) <= ascsim::MOST_STD_ELEMENTS, "the device's tuples have at most 64 elements");

public:
    ASCSIM_STD tuple() {}
    ASCSIM_STD tuple(ascsim::TupleArgument<Ts>... values)
        : tuple::TupleParts(0, static_cast<ascsim::TupleArgument<Ts>>(values)...)
    {
    }

    template <typename... Us>
    ASCSIM_STD tuple& operator=(const tuple<Us...>& other)
    {
        static_assert(sizeof...(Us) == sizeof...(Ts), "a tuple can be assigned only one of its own length");
        this->AssignParts(other);
        return *this;
    }

    ASCSIM_STD auto& GetValue() { return ascsim::PartOf<0>(*this); }
    ASCSIM_STD auto& GetValue() const { return ascsim::PartOf<0>(*this); }
};

template <>
class tuple<> {};

struct ignore_t {
    template <typename... Anything>
    ASCSIM_STD ignore_t(const Anything&...)
    {
    }
    template <typename Anything>
    ASCSIM_STD const ignore_t& operator=(const Anything&) const
    {
        return *this;
    }
};
inline constexpr ignore_t ignore;

template <typename... T>
struct tuple_size;
template <typename... Ts>
struct tuple_size<tuple<Ts...>> : Int<sizeof...(Ts)> {};
template <typename T>
inline constexpr size_t tuple_size_v = tuple_size<T>::value;

template <size_t index, typename... T>
struct tuple_element;
template <size_t index, typename... Ts>
struct tuple_element<index, tuple<Ts...>> {
    static_assert(index < sizeof...(Ts), "the tuple has no element of this index");
    using type = typename decltype(ascsim::TypeOfPart<index>(declval<tuple<Ts...>*>()))::type;
};

} // namespace Std
} // namespace AscendC

namespace ascsim {
// It has no `value` unless T is a tuple.
template <typename T, typename = void>
struct SizeOfTuple {
    static constexpr bool exists = false;
};
template <typename T>
struct SizeOfTuple<T, std::void_t<decltype(AscendC::Std::tuple_size<T>::value)>>
    : AscendC::Std::Int<AscendC::Std::tuple_size<T>::value> {
    static constexpr bool exists = true;
};

template <typename T, T... numbers>
AscendC::Std::IntegerSequence<T, numbers...> AsDeviceSequence(std::integer_sequence<T, numbers...>);

// Decayed, with `std::ref(x)` as a reference.
template <typename T>
using Stored = typename decltype(std::make_pair(std::declval<T>(), 0))::first_type;
} // namespace ascsim

namespace AscendC {
namespace Std {
#define ASCSIM_QUALIFIED(qualifier)                                                                                    \
    template <typename T>                                                                                              \
    struct tuple_size<qualifier T> : ascsim::SizeOfTuple<T> {};                                                        \
    template <size_t index, typename T>                                                                                \
    struct tuple_element<index, qualifier T> : ascsim::Named<qualifier typename tuple_element<index, T>::type> {};
ASCSIM_QUALIFIED(const)
ASCSIM_QUALIFIED(volatile)
ASCSIM_QUALIFIED(const volatile)
#undef ASCSIM_QUALIFIED

template <typename T>
struct is_tuple : bool_constant<ascsim::SizeOfTuple<T>::exists> {};
template <typename T>
inline constexpr bool is_tuple_v = is_tuple<T>::value;

#define ASCSIM_GET(qualifier, reference)                                                                               \
    template <size_t index, typename... Ts>                                                                            \
    ASCSIM_STD qualifier typename tuple_element<index, tuple<Ts...>>::type reference get(                              \
        qualifier tuple<Ts...> reference whole) noexcept                                                               \
    {                                                                                                                  \
        return static_cast<qualifier typename tuple_element<index, tuple<Ts...>>::type reference>(                     \
            ascsim::PartOf<index>(whole));                                                                             \
    }
ASCSIM_GET(, &)
ASCSIM_GET(, &&)
ASCSIM_GET(const, &)
ASCSIM_GET(const, &&)
#undef ASCSIM_GET

template <typename... Ts>
ASCSIM_STD tuple<ascsim::Stored<Ts>...> make_tuple(Ts&&... values)
{
    return {static_cast<Ts&&>(values)...};
}

template <typename... Ts>
ASCSIM_STD tuple<Ts&...> tie(Ts&... variables) noexcept
{
    return {variables...};
}

template <typename... Ts>
ASCSIM_STD tuple<Ts&&...> forward_as_tuple(Ts&&... values) noexcept
{
    return {static_cast<Ts&&>(values)...};
}

template <typename T, T count>
using MakeIntegerSequence = decltype(ascsim::AsDeviceSequence(std::make_integer_sequence<T, count>()));
template <size_t... indices>
using index_sequence = IntegerSequence<size_t, indices...>;
template <size_t count>
using make_index_sequence = MakeIntegerSequence<size_t, count>;

// Scalar functions.

#define ASCSIM_BINARY(name, ...)                                                                                       \
    template <typename T, typename U>                                                                                  \
    ASCSIM_STD auto name(const T& a, const U& b)                                                                       \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
ASCSIM_BINARY(max, (a > b) ? a : b)
ASCSIM_BINARY(min, (a < b) ? a : b)
ASCSIM_BINARY(divide, a / b)
ASCSIM_BINARY(ceil_division, (a + b - 1) / b)
ASCSIM_BINARY(ceil_align, (a + b - 1) / b * b)
#undef ASCSIM_BINARY

// An integer type's least value stays as it is.
template <typename T>
ASCSIM_STD T abs(const T value)
{
    static_assert(
        is_one_of_v<T, int8_t, int16_t, int32_t, int64_t, float>, "Std::abs takes a signed integer or a float");
    if constexpr (is_same_v<T, float>) {
        return __builtin_fabsf(value);
    } else {
        return value < 0 ? static_cast<T>(0 - static_cast<uint64_t>(value)) : value;
    }
}

// An integer's root is rounded down. That of a negative number means nothing.
template <typename T>
ASCSIM_STD T sqrt(const T value)
{
    static_assert(is_one_of_v<T, float, int64_t>, "Std::sqrt takes a float or an int64_t");
    if constexpr (is_same_v<T, float>) {
        return __builtin_sqrtf(value);
    } else {
        const auto root = static_cast<T>(__builtin_sqrt(value < 0 ? 0.0 : static_cast<double>(value)));
        return root - (root > 0 && root * root > value); // a double may have rounded up to the next square
    }
}
} // namespace Std

template <bool truth>
struct BoolInst {
    static constexpr bool value = truth;
    using Type = BoolInst;
};
using FalseType = BoolInst<false>;
using TrueType = BoolInst<true>;

template <typename T, typename U>
struct IsSameType : BoolInst<std::is_same_v<T, U>> {};

template <bool condition, typename Then, typename Otherwise>
struct Conditional : std::conditional<condition, Then, Otherwise> {};

// A list of types, for asking `SupportType` about several at once.
template <typename... Ts>
struct Tuple {};

template <typename T, typename... Choices>
ASCSIM_STD bool SupportType()
{
    return Std::is_one_of_v<T, Choices...>;
}

template <auto value, auto... choices>
ASCSIM_STD bool SupportEnum()
{
    return ((value == choices) || ...);
}

template <typename T, int... sizes>
ASCSIM_STD bool SupportBytes()
{
    return ((sizeof(T) == sizes) || ...);
}
} // namespace AscendC

#undef ASCSIM_STD
