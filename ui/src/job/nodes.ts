/** The job's records and fields as one tree, flattened in the order shown. */
import type { JsonTable, KeyPath } from "../api/types";
import { type Mark, markOf } from "./marks";
import { asList, fieldName, recordName, tablesAt } from "./tree";

export interface TreeNode {
  kind: "job" | "record" | "header" | "group" | "field";
  label: string;
  depth: number;
  path: KeyPath;
  /** The name of the record or header that it belongs to. */
  owner?: string;
  mark?: Mark;
  /** Matches the names that a field has in problems, after its repeats and groups. */
  names?: RegExp;
}

export function nodesOf(job: JsonTable): TreeNode[] {
  const nodes: TreeNode[] = [{ kind: "job", label: "Whole job", depth: 0, path: [] }];
  const addFields = (holder: KeyPath, owner: string, depth: number, prefix = "") =>
    tablesAt(job, [...holder, "fields"]).forEach((field, index) => {
      const node = { label: fieldName(field), depth, path: [...holder, "fields", index], owner };
      const name = node.label.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + ("repeat" in field ? "_\\d+" : "");
      if ("fields" in field) {
        nodes.push({ ...node, kind: "group" });
        addFields(node.path, owner, depth + 1, `${prefix}(${name}_)${field.rows === true ? "?" : ""}`);
      } else if (field.ignore !== true) {
        nodes.push({ ...node, kind: "field", mark: markOf(field, job), names: new RegExp(`^${prefix}${name}$`) });
      }
    });
  const addHolder = (kind: "record" | "header", label: string, index: number, depth: number) => {
    nodes.push({ kind, label, depth, path: [kind, index], owner: label });
    addFields([kind, index], label, depth + 1);
  };

  const records = tablesAt(job, ["record"]);
  const left = new Set(records);
  const addRecord = (record: JsonTable, depth: number) => {
    if (!left.delete(record)) return;
    addHolder("record", recordName(record), records.indexOf(record), depth);
    for (const child of records) if (asList(child.parent).includes(recordName(record))) addRecord(child, depth + 1);
  };
  for (const [index, header] of tablesAt(job, ["header"]).entries()) addHolder("header", fieldName(header), index, 1);
  for (const record of [...records.filter((top) => !("parent" in top)), ...records]) addRecord(record, 1);
  return nodes;
}
