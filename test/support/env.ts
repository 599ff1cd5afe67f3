import { env } from "cloudflare:workers";

const original = { ...env };

/** Changes bindings for the Worker and its Durable Objects, until the test ends or it is undone. */
export function setEnv(values) {
  Object.assign(env, values);
  return restoreEnv;
}

export function restoreEnv() {
  for (const name of Object.keys(env)) if (!(name in original)) delete env[name];
  Object.assign(env, original);
}

/** Switches mail on. Returns the mail that was sent, and `down` to make sending fail. */
export function mailbox() {
  const box = { sent: [], down: false };
  const send = async (mail) => {
    if (box.down) throw new Error("mail is down");
    box.sent.push(mail);
  };
  setEnv({ EMAIL_FROM: "recado@example.com", EMAIL: { send } });
  return box;
}
