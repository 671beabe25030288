// A member that no link pulls in, because an earlier one defines its function.
long weigh(int index) { return index; }
