void bump(int *counter)
{
    ++*counter;
}
