// An array's elements in one piece, for a scope.
#pragma once

#include <casacore/casa/Arrays/Array.h>

#include "../cells/types.hpp"

namespace dropin
{

// A strided array is copied and, unless it is const, copied back.
template <typename Base> class Packed
{
  public:
    // getVStorage would do for any array, but its checks cost more than a small cell's copy.
    Packed(Base &array, casacore::DataType type) : array_(array)
    {
        if (!array.contiguousStorage()) {
            storage_ = array.getVStorage(is_copy_);
            return;
        }
        visit_type(type, [&](auto *element, shore_datatype) {
            using Typed = casacore::Array<std::remove_pointer_t<decltype(element)>>;
            storage_ = static_cast<Like<Typed> &>(array).data();
        });
    }
    Packed(const Packed &) = delete;
    Packed &operator=(const Packed &) = delete;
    ~Packed()
    {
        if (!is_copy_)
            return;
        if constexpr (std::is_const_v<Base>)
            array_.freeVStorage(storage_, is_copy_);
        else
            array_.putVStorage(storage_, is_copy_);
    }

    auto *data() const
    {
        return static_cast<Like<char> *>(storage_);
    }

  private:
    template <typename Type> using Like = std::conditional_t<std::is_const_v<Base>, const Type, Type>;

    Base &array_;
    bool is_copy_ = false;
    Like<void> *storage_ = nullptr;
};

} // namespace dropin
