/** The demo's Vast takes this as any two-factor code. */
export const DEMO_LOGIN_CODE = "123456";
