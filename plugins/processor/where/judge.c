/* Decides a test for all the values between two bounds. */
#include "judge.h"

#include "../expression/zone.h"

static enum judgement judge_orders(unsigned accepted, enum order low, enum order high)
{
    unsigned possible = low | high | (low == ORDER_LESS && high == ORDER_GREATER ? ORDER_EQUAL : 0);

    return (possible & accepted ? ALL_PASS : 0) | (possible & ~accepted ? ALL_FAIL : 0);
}

static enum judgement judge_members(const struct node *node, uint64_t low, uint64_t high)
{
    const uint64_t *keys = node->members;
    size_t first = 0;

    for (size_t end = node->member_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (keys[middle] < low)
            first = middle + 1;
        else
            end = middle;
    }
    if (first == node->member_count || keys[first] > high)
        return ALL_FAIL;
    return low == high ? ALL_PASS : UNDECIDED;
}

static enum judgement judge_zone(const struct zone *zone, int64_t low, int64_t high)
{
    if (!intervals_meet(&zone->outer, low, high))
        return ALL_FAIL;
    return intervals_hold(&zone->inner, low, high) ? ALL_PASS : UNDECIDED;
}

static enum judgement judge_logic(const struct node *node, number low, number high)
{
    unsigned first = judge(node->arguments[0], low, high);

    if (node->logic == LOGIC_NOT)
        return first == UNDECIDED ? UNDECIDED : first ^ UNDECIDED;

    unsigned decisive = node->logic == LOGIC_AND ? ALL_FAIL : ALL_PASS;
    unsigned second = first == decisive ? decisive : judge(node->arguments[1], low, high);
    return second == decisive ? decisive : first | second;
}

enum judgement judge(const struct node *node, number low, number high)
{
    enum kind kind = subject_of(node)->kind;
    const struct node *constant = node->test.constant;

    if (node->logic != LOGIC_NONE)
        return judge_logic(node, low, high);
    if (node->zone)
        return judge_zone(node->zone, low.whole, high.whole);
    if (node->form == FORM_MEMBERSHIP)
        return judge_members(node, number_key(kind, low), number_key(kind, high));
    if (node->form == FORM_OPERAND)
        return (high.whole ? ALL_PASS : 0) | (low.whole ? 0 : ALL_FAIL);
    return judge_orders(node->test.accepted, number_order(kind, low, constant->kind, constant->value[0]),
                        number_order(kind, high, constant->kind, constant->value[0]));
}
