/** The types that a value in `[params]` may have, and how TOML spells each. */
import type { ParameterType } from "../api/types";

const DATE = /^\d{4}-\d\d-\d\d$/;
const TIME = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?$/;

const isDate = (text: string): boolean => DATE.test(text) && new Date(text).toJSON()?.slice(0, 10) === text;
/** TOML's numbers are binary, and keep no more digits than this. */
const isNumber = (text: string): boolean =>
  /^-?(0|[1-9]\d{0,17})(\.\d+)?$/.test(text) && (!text.includes(".") || text.replace(/\D/g, "").length <= 15);

interface Spelling {
  label: string;
  /** What a parameter starts with if its value does not fit its new type. */
  example: string;
  fits: (text: string) => boolean;
}

export const PARAMETER_TYPES: Record<ParameterType, Spelling> = {
  text: { label: "Text", example: "", fits: () => true },
  number: { label: "Number", example: "0", fits: isNumber },
  boolean: { label: "True or false", example: "false", fits: (text) => text === "true" || text === "false" },
  date: { label: "Date", example: "2025-01-31", fits: isDate },
  time: { label: "Time", example: "09:30:00", fits: (text) => TIME.test(text) },
  datetime: {
    label: "Date and time",
    example: "2025-01-31T09:30:00",
    fits: (text) => isDate(text.slice(0, 10)) && /^[T ]$/.test(text.charAt(10)) && TIME.test(text.slice(11)),
  },
};
