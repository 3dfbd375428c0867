// One question to the service at a time. An answer is only ever held with the question it answers.
import { ApiError, call } from "./api.js";

const DEADLINE_MS = 8000;
const FADE_MS = 300;

/** A wrong key stays wrong. A 422 may come from a worker that is a moment ahead with a new model. */
const mayPass = ({ status }, failures) => status !== 401 && (status !== 422 || failures < 2);
const pause = (failures) => (failures < 30 ? Math.min(4000, 250 * 2 ** failures) : 15000);

export class Query {
  /** One answer for each request of the current question, or null. */
  answers = null;
  /** The previous question's, for a moment only, so that a moving slider causes no flicker. */
  fading = null;
  error = null;
  isBusy = false;

  #question = { requests: null };
  #failures = 0;
  #settings;
  #attempt;
  #nextAttempt;
  #endOfFade;

  /** `restMs` is how long a question must stand before it is sent. */
  constructor({ onChange, onFailure = () => {}, restMs = 0 }) {
    this.#settings = { onChange, onFailure, restMs };
  }

  get answer() {
    return this.answers?.[0];
  }

  /**
   * `requests` lists [path, body] pairs, or is null when there is nothing to ask. An answer of any
   * other `version` is refused. Answers fade only into a question with the same `subject`.
   */
  ask(requests, { version, subject } = {}) {
    const [before, question] = [this.#question, { requests, version, subject }];
    if (JSON.stringify(question) === JSON.stringify(before)) return;
    if (!requests || !version || version !== before.version || subject !== before.subject) {
      this.fading = null;
    } else if (this.answers) {
      this.#fade();
    }
    this.#question = question;
    this.answers = this.error = null;
    this.#failures = 0;
    this.repeat(this.#settings.restMs);
  }

  /** Sends the question afresh. What is known stands until the reply comes. */
  repeat(afterMs = 0) {
    this.#attempt?.abort();
    this.#attempt = null;
    clearTimeout(this.#nextAttempt);
    this.isBusy = Boolean(this.#question.requests);
    if (this.isBusy && afterMs) this.#nextAttempt = setTimeout(() => this.#send(), afterMs);
    else if (this.isBusy) this.#send();
  }

  #fade() {
    this.fading = this.answers;
    clearTimeout(this.#endOfFade);
    this.#endOfFade = setTimeout(() => {
      this.fading = null;
      this.#settings.onChange();
    }, FADE_MS + this.#settings.restMs);
  }

  async #send() {
    const { requests, version } = this.#question;
    const attempt = (this.#attempt = new AbortController());
    const deadline = setTimeout(() => attempt.abort(), DEADLINE_MS);
    let answers, error;
    try {
      answers = await Promise.all(requests.map(([path, body]) => call(path, body, attempt.signal)));
      if (version && answers.some((answer) => answer.version !== version)) {
        throw new ApiError({ code: "other_version" });
      }
    } catch (caught) {
      error = caught;
    }
    clearTimeout(deadline);
    if (attempt !== this.#attempt) return;
    this.isBusy = false;
    this.fading = null;
    if (error) this.#fail(error);
    else [this.answers, this.error, this.#failures] = [answers, null, 0];
    this.#settings.onChange();
  }

  #fail(error) {
    this.error = error;
    if (mayPass(error, ++this.#failures)) {
      this.#nextAttempt = setTimeout(() => this.repeat(), pause(this.#failures));
    }
    this.#settings.onFailure();
  }
}
