export const enum Priority { Low = 1, Urgent = 8 }
export const spare = "no code uses this";
