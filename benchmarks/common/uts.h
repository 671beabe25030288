/* The binomial trees of Unbalanced Tree Search, in which a node is a SHA-1 digest. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOT_CHILDREN = 2000 };

struct node {
    uint32_t word[5]; /* Each holds four bytes, the first in its top bits. */
};

/* A node other than the root has m children with probability q, and otherwise none. */
static struct shape {
    uint32_t seed;
    int m;
    double q;
} shape;

static uint32_t rotate_left(uint32_t x, int bits)
{
    return x << bits | x >> (32 - bits);
}

/* The digest of the first `count` words of `prefix` and then `last`, which fit in one block. */
static struct node sha1(const uint32_t *prefix, int count, uint32_t last)
{
    const struct node start = {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}};
    uint32_t a = start.word[0], b = start.word[1], c = start.word[2], d = start.word[3];
    uint32_t e = start.word[4], w[16] = {0};

    for (int i = 0; i < count; i++)
        w[i] = prefix[i];
    w[count] = last;
    w[count + 1] = 0x80000000;
    w[15] = 32 * (count + 1);
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] =
                rotate_left(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1);
        uint32_t f = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
        uint32_t sum = rotate_left(a, 5) + f + e + w[t & 15];
        e = d;
        d = c;
        c = rotate_left(b, 30);
        b = a;
        a = sum;
    }
    return (struct node){{start.word[0] + a, start.word[1] + b, start.word[2] + c,
                          start.word[3] + d, start.word[4] + e}};
}

static struct node root_node(void)
{
    const uint32_t zeros[4] = {0};
    return sha1(zeros, 4, shape.seed);
}

static struct node child_node(const struct node *parent, int index)
{
    return sha1(parent->word, 5, index);
}

static int child_count(const struct node *node)
{
    return (node->word[4] & 0x7fffffff) / 2147483648.0 < shape.q ? shape.m : 0;
}

static void choose_tree(int size)
{
    static const struct shape shapes[] = {{1, 4, 0.2}, {42, 8, 0.124875}, {7, 5, 0.200014}};

    if (size > 3) {
        fputs("the size is 1 for a tiny tree, 2 for T3 or 3 for T3L\n", stderr);
        exit(2);
    }
    shape = shapes[size - 1];
}
