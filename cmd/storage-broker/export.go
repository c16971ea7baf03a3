package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"storagebroker/client"
	"storagebroker/cmd/storage-broker/internal/recordfile"
	"storagebroker/cmd/storage-broker/internal/transfer"
	"storagebroker/dispatch"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export ENTITY [RQL]",
		Short: "Print an entity's records as NDJSON, CSV or xlsx",
		Long: `Print the records that a query finds, or all, as NDJSON, CSV or xlsx that import reads back the same.

In a table, \N is null. In CSV, an apostrophe guards text that a spreadsheet would take for a formula.`,
		Example: `  storage-broker export products > products.ndjson
  storage-broker export products 'lt(stock,5)&select(id,name,stock)' -o low.xlsx`,
		Args: cobra.RangeArgs(1, 2),
	}
	output := cmd.Flags().StringP("output", "o", "-", "the `file` to write; it appears once it is complete")
	format := cmd.Flags().String("format", "", "ndjson, csv or xlsx (default as the --output ends, else ndjson)")
	bom := cmd.Flags().Bool("bom", false, "start with a byte-order mark, by which Excel knows UTF-8")
	asOf := cmd.Flags().String("as-of", "", "export as it was at a `position` or an RFC 3339 time (default the start, if the role may read history)")
	live := cmd.Flags().Bool("live", false, "read each page as it is by then, and not as one snapshot")
	cmd.MarkFlagsMutuallyExclusive("as-of", "live")
	completeFlag(cmd, "format", "ndjson", "csv", "xlsx")
	r := callerRemote(cmd)
	cmd.ValidArgsFunction = r.completing(completeOwnEntities)
	cmd.RunE = r.run(func(cmd *cobra.Command, broker *client.Client, args []string) error {
		table, err := exportFormat(*format, *output)
		if err != nil {
			return err
		} else if table == recordfile.XLSX && *output == "-" && isTerminal(cmd.OutOrStdout()) {
			return errors.New("a workbook is not for the terminal; name a file with --output")
		}
		job := transfer.Export{Query: strings.Join(args[1:], ""), Table: table}
		entity, err := describeEntity(cmd, broker, args[0])
		if err != nil {
			return err
		}
		entities, err := broker.Entities(cmd.Context())
		if err != nil {
			return err
		}
		job.Names = transfer.Names(entity, entities.Data)
		job.AsOf, job.Snapshot = *asOf, !*live && slices.Contains(entity.Operations, dispatch.History)
		job.Target = recordfile.TargetOf(entity)
		job.Broker, job.Entity, job.Role = broker.With(client.WithPatience(longPatience)), entity.Name, r.role
		count := 0
		err = writeOutput(cmd, *output, func(out io.Writer) (err error) {
			// A bar would be torn by records on the same terminal.
			job.Progress = func(int) {}
			if !isTerminal(out) {
				bar := startProgress(cmd, "exporting", "records")
				defer bar.finish()
				job.Progress = func(done int) { bar.set(done, 0) }
			}
			if *bom && table != recordfile.XLSX {
				if _, err := io.WriteString(out, "\ufeff"); err != nil {
					return err
				}
			}
			count, err = job.Run(cmd.Context(), out)
			return err
		})
		if err == nil && *output != "-" {
			tell(cmd, "exported %s to %s", counted(count, "record"), *output)
		}
		return inQuery(job.Query, err)
	})
	return cmd
}

// otherFormats are extensions that promise a format which export does not write.
var otherFormats = strings.Fields("tsv xls xlsm xlsb ods numbers parquet avro xml html pdf sql db sqlite yaml yml toml zip gz bz2 xz zst")

// exportFormat returns the kind of table that the flag or the file's name asks for, or none for NDJSON.
func exportFormat(flag, file string) (recordfile.TableFormat, error) {
	name := strings.ToLower(flag)
	if flag == "" {
		name = strings.ToLower(strings.TrimPrefix(filepath.Ext(file), "."))
	}
	switch table := recordfile.TableFormat(name); {
	case table == recordfile.CSV, table == recordfile.XLSX:
		return table, nil
	case flag != "" && name != "ndjson":
		return "", errors.New("--format is ndjson, csv or xlsx")
	case slices.Contains(otherFormats, name):
		return "", fmt.Errorf("export writes no .%s file; end the name in .ndjson, .csv or .xlsx, or give --format", name)
	default:
		return "", nil
	}
}
