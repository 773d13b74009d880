// Calls punctual with the app's key, which never reaches a browser.

import { Punctual } from "@punctual/client";

const { API_URL = "http://127.0.0.1:8080", API_KEY } = process.env;

export const API = new URL(API_URL).origin;

export const punctual = new Punctual({ url: API, token: API_KEY, timeoutMs: 10_000 });
