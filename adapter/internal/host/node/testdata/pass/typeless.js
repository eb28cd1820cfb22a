/*send typeless*/
export {};
