// Arithmetic on lists of any length.

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const least = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
export const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
