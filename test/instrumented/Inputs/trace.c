// A tool that prints each hook's call.
#include <clunk/tool.h>
#include <stdio.h>

static ClunkToolFrame depth;

ClunkToolFrame clunk_tool_enter(const ClunkToolSite *site, void *top)
{
    printf("enter:%s ", site->function);
    return ++depth;
}

void clunk_tool_leave(ClunkToolFrame frame)
{
    printf("leave%lu ", frame);
    depth = frame - 1;
}

void clunk_tool_sync(ClunkToolFrame frame, const ClunkToolSite *site)
{
    printf("sync%lu ", frame);
}

void clunk_tool_begin_child(ClunkToolFrame frame, const ClunkToolSite *site)
{
    printf("child%lu:%u ", frame, site->line);
}

void clunk_tool_begin_inlet(ClunkToolFrame frame)
{
    printf("inlet%lu ", frame);
}

void clunk_tool_end_child(ClunkToolFrame frame)
{
    printf("end%lu ", frame);
}

ClunkToolFrame clunk_tool_enter_loop(const ClunkToolSite *site, void *top)
{
    printf("loop:%u ", site->line);
    return ++depth;
}

unsigned long clunk_tool_begin_iterations(ClunkToolFrame frame)
{
    printf("pair%lu ", frame);
    return 2;
}

void clunk_tool_leave_loop(ClunkToolFrame frame, unsigned long unused)
{
    printf("unused:%lu ", unused);
    depth = frame - 1;
}
