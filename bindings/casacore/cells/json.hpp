// Owns one reference to a JSON value.
#pragma once

#include <jansson.h>

#include <string>
#include <utility>
#include <vector>

namespace dropin
{

// Copies share the value. Reading what is absent, or of another type, gives nothing, 0 or "".
class Json
{
  public:
    Json() = default;
    Json(const Json &other) : value_(json_incref(other.value_))
    {
    }
    Json(Json &&other) noexcept : value_(std::exchange(other.value_, nullptr))
    {
    }
    Json &operator=(Json other) noexcept
    {
        std::swap(value_, other.value_);
        return *this;
    }
    ~Json()
    {
        json_decref(value_);
    }

    // Takes over a new value, and throws if there is none.
    static Json take(json_t *value);
    static Json share(json_t *value);
    static Json parse(const std::string &text);
    static Json object();
    static Json array();
    static Json of(json_int_t number);
    static Json of(const std::string &text);

    json_t *get() const
    {
        return value_;
    }
    // For a function that takes over its argument.
    json_t *give() const
    {
        return json_incref(value_);
    }
    // For a function that returns a new value through its argument.
    json_t **receive();

    explicit operator bool() const
    {
        return value_ && !json_is_null(value_);
    }
    bool operator==(const Json &other) const;
    bool operator!=(const Json &other) const;

    Json operator[](const std::string &key) const;
    json_int_t integer() const;
    std::string text() const;
    std::vector<Json> items() const;
    std::vector<std::pair<std::string, Json>> members() const;
    std::string dump() const;

    // An object with the members of both, of which either may be absent.
    Json with(const Json &others) const;
    // An absent value is set as null.
    Json &set(const std::string &key, const Json &value);
    void append(const Json &value);

  private:
    json_t *value_ = nullptr;
};

} // namespace dropin
