// What the app puts in a user's inbox. That takes the key: a token only reads an inbox.

import { punctual } from "./punctual.mjs";

const WELCOME = { title: "Welcome", content: "News from Reminders appears here, as it happens." };
const TIP = { title: "Tip", content: "Plans changed? Press Move to give a reminder a new time.", category: "tips" };

/**
 * Greets a new user and makes them a contact. A known one is left alone, since a PUT would undo their preferences.
 * @param {string} user
 * @returns {Promise<void>}
 */
export async function enrol(user) {
  const known = await punctual.contacts.get(user).catch((error) => {
    if (error.code !== "not_found") throw error;
  });
  if (known) return;
  // If the second call fails, the next visit repeats both, and the `key` keeps that from greeting twice.
  await send(user, { ...WELCOME, key: `welcome-${user}` });
  await punctual.contacts.put(user, {});
}

/**
 * The app need not ask whether the user wants tips: punctual cancels what is of a muted category.
 * @param {string} user
 * @returns {Promise<object>}
 */
export async function sendTip(user) {
  await send(user, TIP);
  return {};
}

/**
 * @param {string} contact
 * @param {{title: string, content: string, category?: string, key?: string}} item
 * @returns {Promise<unknown>}
 */
function send(contact, item) {
  return punctual.notifications.create({ channel: "inbox", contact, delay: "0s", ...item });
}
