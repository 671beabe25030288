// Gives each test an arena and an empty working directory.
#pragma once

#include "source/tokens.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

extern Arena *arena;

int enter_fixture(void **state);
int leave_fixture(void **state);

#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_fixture, leave_fixture)

// A command from its words.
#define WORDS(...) make_words((const char *[]){__VA_ARGS__, NULL})
TextList *make_words(const char *const *words);

void write_file(const char *path, const char *text);
// Closes a temporary file and returns what was written to it.
const char *read_back(FILE *stream);
const char *repeat(const char *text, size_t count);

TokenStream *preprocess_file(const TextList *command, const char *path);
// Saves the text as main.c and preprocesses it.
TokenStream *preprocess_text(const char *text);
// The first token with this text outside system headers.
size_t find_token(const TokenStream *stream, const char *text);

void assert_contains(const char *text, const char *part);
