void bump(int *counter)
{
    ++*counter;
}

typedef struct {
    int parts[8];
} Parts;

__attribute__((noinline)) static Parts spread(int value)
{
    return (Parts){{value, value}};
}

void assign_result(void *parts, int value)
{
    *(Parts *)parts = spread(value);
}

void copy_builtin(void *bytes)
{
    __builtin_memcpy(bytes, "eleven more", 12);
}
